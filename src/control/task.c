#include "control/task.h"

#include "codec/json.h"

void pass_again_at(struct pass *pass, time_t time)
{
    if (time > pass->now && difftime(time, pass->now) < pass->next_in)
        pass->next_in = difftime(time, pass->now);
}

void pass_note(struct pass *pass, enum log_level level, const char *text)
{
    if (set_add(&pass->notes, text) && !map_get(pass->earlier_notes, text))
        log_message(level, "%s", text);
}

bool pass_record(struct pass *pass, bool written, const char *action,
                 const struct kube_target *target)
{
    if (written) {
        pass->writes++;
        log_fields(LOG_INFO, action,
                   json_pack("{ssss*ss}", "resource", target->resource, "namespace",
                             target->namespace, "name", target->name));
    } else if (kube_status(pass->kube) == KUBE_CONFLICT) {
        pass->next_in = 0;
    } else if (!kube_namespace_is_going(pass->kube, &pass->error)) {
        pass->failures++;
        pass_note(pass, LOG_ERROR, text_format("%s", pass->error.text));
    }
    return written;
}

const struct kube_target all_namespaces = {"v1", "namespaces", .metadata_only = true};

bool pass_covers(const struct pass *pass, const char *namespace, const json_t *labels)
{
    return (!text_is(namespace, pass->settings->namespace) || text_is(namespace, "default")) &&
           registration_sends(pass->registration, namespace, labels);
}

struct visiting {
    const struct pass *pass;
    void (*visit)(void *context, struct scope *scope);
    void *context;
};

static void take_namespace(void *context, json_t *object)
{
    const struct visiting *visiting = context;
    const struct pass *pass = visiting->pass;
    const json_t *metadata = member(object, "metadata"), *labels = member(metadata, "labels");
    struct facts facts = {kube_name(object), labels ? labels : json_object(), .now = pass->now};
    struct scope scope = scope_of(pass->policy, &facts);
    if (!member(metadata, "deletionTimestamp") &&
        pass_covers(pass, facts.namespace, facts.labels) &&
        !scope_is_in(&scope, pass->policy->exempt_namespaces))
        visiting->visit(visiting->context, &scope);
}

bool pass_visit_namespaces(struct pass *pass, void (*visit)(void *context, struct scope *scope),
                           void *context)
{
    return kube_list(pass->kube, &all_namespaces, take_namespace,
                     &(struct visiting){pass, visit, context}, &pass->error) != NULL;
}

const char *role_name(const struct task_settings *settings, const char *duty)
{
    return text_format("%s-control-%s", settings->name, duty);
}

struct followed *followed_new(struct kube_target target)
{
    struct followed *followed = ARENA_NEW(struct followed);
    followed->target = target;
    return followed;
}
