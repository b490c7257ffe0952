#include "webhook/reload.h"

#include "analysis/lint.h"
#include "base/log.h"
#include "engine/load.h"
#include "tls/certificate.h"

#define CERTIFICATE_MEMORY_MAX (4 * MIB)

static const void *make_policy(const struct list *files, struct error *error)
{
    return policy_from_files(files, error);
}

static const void *make_policy_without_labels(const struct list *files, struct error *error)
{
    const struct policy *policy = policy_from_files(files, error);
    if (!policy || !policy->uses_labels)
        return policy;
    error_set(error,
              "the policy reads the labels of namespaces, which needs --watch-namespaces (in "
              "the chart, watchNamespaces: true)");
    return NULL;
}

static const void *make_certificate(const struct list *files, struct error *error)
{
    return certificate_read(list_at(files, 0), list_at(files, 1), time(NULL), error);
}

/* With no good one in force there is nothing to lose, so the first is not asked this either. */
static bool may_replace_certificate(const void *next, const void *current, struct error *error)
{
    time_t now = time(NULL);
    return !certificate_is_valid(current, now, error) || certificate_is_valid(next, now, error);
}

struct file_watch reload_policy_watch(struct list names)
{
    return (struct file_watch){names, POLICY_MEMORY_MAX, policy_read_file, make_policy,
                               .list = policy_list_files};
}

bool reload_start(struct file_watch *files, bool knows_labels, struct error *error)
{
    struct file_watch *policy = &files[RELOAD_POLICY];
    struct file_watch *certificate = &files[RELOAD_CERTIFICATE];
    *policy = reload_policy_watch(policy->names);
    if (!knows_labels)
        policy->make = make_policy_without_labels;
    *certificate = (struct file_watch){certificate->names, CERTIFICATE_MEMORY_MAX, file_read,
                                       make_certificate, may_replace_certificate};
    return file_watch_start(policy, error) && file_watch_start(certificate, error);
}

struct announcement {
    const struct snapshot *snapshot;
    struct metrics *metrics;
};

static void announce(void *context)
{
    const struct snapshot *snapshot = ((struct announcement *)context)->snapshot;
    struct policy *policy = ARENA_NEW(struct policy); /* reviews are reading the original */
    *policy = *(const struct policy *)snapshot->value;
    policy_note_folders(policy, &snapshot->watch->names);
    metrics_follow_grants(((struct announcement *)context)->metrics, policy);
    struct list routes = policy_privilege_routes(policy, time(NULL));
    log_fields(LOG_INFO, "policy loaded",
               json_pack("{ssso}", "digest", policy->digest, "privilege", texts_to_json(&routes)));

    struct list findings = policy_lint(policy, time(NULL));
    LIST_EACH (const struct finding, finding, &findings)
        log_fields(LOG_WARN, finding->message,
                   json_pack("{ssss}", "lint", finding->check, "place", finding->place));
}

void reload_announce_policy(struct file_watch *files, struct metrics *metrics)
{
    struct snapshot *snapshot = file_watch_acquire(&files[RELOAD_POLICY]);
    struct arena arena = {.limit = POLICY_MEMORY_MAX};
    arena_run(&arena, announce, &(struct announcement){snapshot, metrics});
    arena_release(&arena);
    snapshot_release(snapshot);
}

void reload_look(struct file_watch *files, struct metrics *metrics, bool at_once)
{
    for (enum reload_kind kind = 0; kind < RELOAD_KINDS; kind++) {
        const char *name = reload_kind_names[kind];
        struct error error;
        enum file_watch_result result = file_watch_look(&files[kind], at_once, &error);
        if (result != FILES_UNCHANGED)
            metrics->reload_failing[kind] = result == FILES_FAILED;
        if (result == FILES_FAILED) {
            metrics->reloads[kind][false]++;
            log_message(LOG_ERROR, "%s reload failed, so the last good one stays in force: %s",
                        name, error.text);
        } else if (result == FILES_RELOADED) {
            metrics->reloads[kind][true]++;
            log_message(LOG_INFO, "%s reloaded", name);
            if (kind == RELOAD_POLICY)
                reload_announce_policy(files, metrics);
        }
    }
}
