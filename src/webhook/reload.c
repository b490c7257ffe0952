#include "webhook/reload.h"

#include "analysis/lint.h"
#include "base/log.h"
#include "policy/load.h"
#include "tls/certificate.h"

#define CERTIFICATE_MEMORY_MAX (4 * MIB)

static const void *make_policy(const struct list *files, struct error *error)
{
    return policy_from_files(files, error);
}

static const void *make_certificate(const struct list *files, struct error *error)
{
    return certificate_read(list_at(files, 0), list_at(files, 1), time(NULL), error);
}

bool reload_start(struct server *server, const struct server_options *options, struct error *error)
{
    struct watch *policy = &server->watches[RELOAD_POLICY];
    struct watch *certificate = &server->watches[RELOAD_CERTIFICATE];
    *policy = (struct watch){options->policies, POLICY_MEMORY_MAX, policy_read_file, make_policy};
    *certificate = (struct watch){{0}, CERTIFICATE_MEMORY_MAX, file_read, make_certificate};
    list_add(&certificate->names, options->certificate);
    list_add(&certificate->names, options->key);
    return watch_start(policy, error) && watch_start(certificate, error);
}

void reload_stop(struct server *server)
{
    for (enum reload_kind kind = 0; kind < RELOAD_KINDS; kind++)
        watch_stop(&server->watches[kind]);
}

static void log_policy(void *context)
{
    const struct policy *policy = context;
    struct list routes = policy_privilege_routes(policy, time(NULL));
    log_fields(LOG_INFO, "policy loaded",
               json_pack("{ssso}", "digest", policy->digest, "privilege", texts_to_json(&routes)));

    struct list findings = policy_lint(policy, time(NULL));
    LIST_EACH (const struct finding, finding, &findings)
        log_fields(LOG_WARN, finding->message,
                   json_pack("{ssss}", "lint", finding->check, "place", finding->place));
}

void reload_log_policy(struct server *server)
{
    struct version *version = watch_acquire(&server->watches[RELOAD_POLICY]);
    struct arena arena = {.limit = POLICY_MEMORY_MAX};
    arena_run(&arena, log_policy, (void *)version->value);
    arena_release(&arena);
    watch_release(version);
}

void reload_look(struct server *server, bool at_once)
{
    for (enum reload_kind kind = 0; kind < RELOAD_KINDS; kind++) {
        const char *name = reload_kind_names[kind];
        struct error error;
        switch (watch_look(&server->watches[kind], at_once, &error)) {
        case WATCH_RELOADED:
            metrics_count_reload(&server->metrics, kind, true);
            log_message(LOG_INFO, "%s reloaded", name);
            if (kind == RELOAD_POLICY)
                reload_log_policy(server);
            break;
        case WATCH_FAILED:
            metrics_count_reload(&server->metrics, kind, false);
            log_message(LOG_ERROR, "%s reload failed, so the last good one stays in force: %s",
                        name, error.text);
            break;
        case WATCH_RESTORED:
            metrics_clear_reload_failure(&server->metrics, kind);
            break;
        case WATCH_UNCHANGED:
            break;
        }
    }
}
