#include "cli/offline.h"

#include <string.h>
#include <unistd.h>

#include "cli/installed_policy.h"
#include "cli/unsent.h"
#include "engine/load.h"
#include "policy/pod_values.h"

#define DIGEST_SHOWN 19 /* "sha256:" and twelve digits */
#define NOTICE_MAX 1000

struct visit {
    struct kube *kube;
    bool (*job)(void *context, struct kube *kube, struct error *error);
    void *context;
    struct error *error;
    bool done;
};

static void run_visit(void *context)
{
    struct visit *visit = context;
    visit->done = visit->job(visit->context, visit->kube, visit->error);
}

static void end_visit(void *context)
{
    kube_free(((struct visit *)context)->kube);
}

bool offline_ask_cluster(const struct arguments *arguments,
                         bool (*job)(void *context, struct kube *kube, struct error *error),
                         void *context, struct error *error)
{
    const struct kube_config *config = kube_config_find(
        flag_text(arguments, "kubeconfig", NULL), flag_text(arguments, "context", NULL), error);
    struct visit visit = {config ? kube_new(config, KUBE_TIMEOUT_SECONDS, error) : NULL, job,
                          context, error};
    if (visit.kube)
        arena_guard(run_visit, end_visit, &visit);
    return visit.done;
}

struct loading {
    struct installed installed;
    struct list names;
    const struct policy *policy;
    struct error *error;
};

static bool read_installed(void *context, struct kube *kube, struct error *error)
{
    return installed_policy_read(kube, context, error);
}

static void load(void *context)
{
    struct loading *loading = context;
    loading->policy = policy_load_over(loading->installed.files, loading->installed.folders,
                                       &loading->names, loading->error);
}

/* `lint` runs before a release is installed, so it must fail for whatever `serve` would. */
static void load_within_limit(struct loading *loading, const char *title)
{
    struct arena *arena = arena_running();
    size_t limit = arena->limit;
    arena->limit = arena->used + POLICY_MEMORY_MAX;
    enum arena_status status = arena_run(arena, load, loading);
    arena->limit = limit;
    if (status == ARENA_BUSY)
        arena_abandon(status);
    if (status == ARENA_OVER_LIMIT)
        error_set(loading->error, "%s: loading needs more than the memory limit of %zu MiB", title,
                  POLICY_MEMORY_MAX / MIB);
}

static bool parse_labels(struct offline *offline, const struct list *values, struct error *error)
{
    json_t *labels = values->count ? json_object() : NULL;
    struct list pairs = text_split(text_join(values, ","), ',');
    LIST_EACH (const char, pair, &pairs) {
        const char *value = strchr(pair, '=');
        const char *key = text_copy(pair, strcspn(pair, "="));
        if (!value || !schema_accepts(schema_labels.key, key) ||
            !schema_accepts(schema_labels.item, value + 1))
            return error_set(error, "--namespace-labels takes labels as KEY=VALUE, not %s",
                             text_quote(pair));
        member_set_text(labels, key, value + 1);
    }
    offline->other_labels = labels;
    return true;
}

bool offline_leave_out(struct offline *offline, const struct file *unsent, struct error *error)
{
    offline->unsent = unsent;
    offline->policy = unsent_exempt(offline->written, unsent, error);
    offline->wants_labels = offline->policy && offline->policy->uses_labels;
    return offline->policy != NULL;
}

bool offline_load(struct offline *offline, const struct arguments *arguments, bool is_installed,
                  struct list names, struct error *error)
{
    struct loading loading = {.names = names, .error = error};
    struct list labels = flag_values(arguments, "namespace-labels");
    *offline = (struct offline){.is_installed = is_installed,
                                .excludes = flag_values(arguments, "exclude")};
    if (!parse_labels(offline, &labels, error))
        return false;
    if (is_installed && !offline_ask_cluster(arguments, read_installed, &loading.installed, error))
        return error_prefix(error, "the installed policy: ");
    bool is_default = !is_installed && names.count == 0;
    if (is_default)
        list_add(&loading.names, DEFAULT_PRESET);

    const char *title = text_join(&loading.names, " + ");
    if (is_installed)
        title = text_format("installed as %s%s%s", loading.installed.deployment,
                            *title ? " + " : "", title);
    load_within_limit(&loading, title);
    offline->written = loading.policy;
    offline->registration = loading.installed.registration;
    if (!offline->written)
        return false;
    offline->notice = text_format(
        "policy %s (%.*s)%s", text_escape(title, NOTICE_MAX), DIGEST_SHOWN, loading.policy->digest,
        is_default ? "; choose another with --policy or --installed-policy" : "");
    return offline_leave_out(offline, unsent_document(loading.installed.selector, loading.policy),
                             error);
}

bool offline_open(struct offline *offline, const struct arguments *arguments, struct list files,
                  struct error *error)
{
    struct list names = flag_values(arguments, "policy");
    LIST_EACH (const char, file, &files)
        list_add(&names, file);
    return offline_load(offline, arguments, flag_given(arguments, "installed-policy"), names,
                        error);
}

void offline_announce(struct offline *offline)
{
    if (!offline->notice)
        return;
    fprintf(stderr, "gpugate: %s\n", offline->notice);
    offline->notice = NULL;
    if (!policy_exempts(offline->policy, "kube-system") && isatty(STDERR_FILENO))
        fputs("gpugate: note: kube-system is not exempt. To lay a file over a preset, name both: "
              "--policy default --policy FILE\n",
              stderr);
}

struct reading {
    struct offline *offline;
    struct arena *arena;
    struct manifest_visitor visitor;
};

static bool is_namespace(const json_t *object)
{
    return text_is(member_text(object, "kind"), "Namespace") &&
           text_is(member_text(object, "apiVersion"), "v1");
}

static bool has_text_labels(const json_t *object)
{
    const json_t *labels = member(member(object, "metadata"), "labels");
    MEMBER_EACH (key, value, labels)
        if (!json_is_string(value))
            return false;
    return !labels || json_is_object(labels);
}

static void survey(void *context, const struct manifest *manifest)
{
    const struct reading *reading = context;
    if (!is_namespace(manifest->object) || !has_text_labels(manifest->object))
        return;
    const json_t *metadata = member(manifest->object, "metadata");
    const json_t *labels = member(metadata, "labels");
    struct arena *own = arena_switch(reading->arena);
    json_object_set_new(reading->offline->labels, member_text(metadata, "name"),
                        labels ? json_deep_copy(labels) : json_object());
    arena_switch(own);
}

static void fail(void *context, const struct error *error)
{
    const struct reading *reading = context;
    reading->visitor.fail(reading->visitor.context, error);
}

static void take(void *context, const struct manifest *manifest)
{
    const struct reading *reading = context;
    struct error error;
    if (!reading->offline->wants_labels || !is_namespace(manifest->object) ||
        has_text_labels(manifest->object)) {
        reading->visitor.take(reading->visitor.context, manifest);
        return;
    }
    error_set(&error, "%s:%zu: Namespace %s: each label's value must be text; quote it",
              manifest->file, manifest->line, text_quote(object_name(manifest->object)));
    fail(context, &error);
}

void offline_read(struct offline *offline, const struct list *paths,
                  struct manifest_visitor visitor)
{
    struct reading reading = {offline, arena_running(), visitor};
    offline->labels = json_object();
    manifests_read(paths, &(struct manifest_visitor){&reading, take, fail,
                                                     offline->wants_labels ? survey : NULL,
                                                     offline->excludes});
}

/* The second pass reports it. */
static void ignore(void *context, const struct error *error)
{
    (void)context;
    (void)error;
}

void offline_visit(struct offline *offline, const struct manifest *manifest,
                   struct manifest_visitor visitor)
{
    struct reading reading = {offline, arena_running(), visitor};
    offline->labels = json_object();
    manifests_visit(manifest, &(struct manifest_visitor){&reading, survey, ignore});
    manifests_visit(manifest, &(struct manifest_visitor){&reading, take, fail});
}

const json_t *offline_labels(const struct offline *offline, const char *namespace)
{
    const json_t *labels = member(offline->labels, namespace);
    labels = labels ? labels : member(offline->cluster_labels, namespace);
    return labels ? labels : offline->other_labels;
}
