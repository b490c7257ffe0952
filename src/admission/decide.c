#include "admission/decide.h"

#include "admission/wording.h"
#include "base/glob.h"

const char *const webhook_names[WEBHOOK_COUNT] = {"mutate", "validate"};

/* A request that has been read. */
struct hearing {
    struct request request;
    struct scope scope;
    const struct pod *old; /* NULL unless a pod is updated */
    struct list *notes;
    struct decision decision;
};

static bool is_workload(const struct request *request)
{
    return request->kind && request->kind != kind_pod;
}

static bool is_delete(const struct request *request)
{
    return !request->fault && text_is(request->operation, "DELETE");
}

static bool check_request(const struct request *request, struct error *error)
{
    const char *object_kind = member_text(request->object, "kind");
    if (request->fault)
        return error_set(error, "%s", request->fault);
    if (!request->kind)
        return error_set(error, "kind %s of group %s is neither a pod nor a workload",
                         text_quote(request->kind_name), text_quote(request->group));
    if (!text_is(request->operation, "CREATE") && !text_is(request->operation, "UPDATE"))
        return error_set(error, "operation %s is not CREATE, UPDATE or DELETE",
                         text_quote(request->operation));
    if (!*request->namespace)
        return error_set(error, "the request has no namespace");
    if (!json_is_object(request->object))
        return error_set(error, "the request has no object");
    if (*object_kind && !text_is(object_kind, request->kind_name))
        return error_set(error, "the request is for a %s, but its object has kind %s",
                         request->kind_name, text_quote(object_kind));
    return true;
}

static bool read_pods(struct hearing *hearing, struct error *error)
{
    const struct request *request = &hearing->request;
    hearing->decision.pod = pod_read(request->kind, request->object, error);
    if (!hearing->decision.pod)
        return false;
    if (is_workload(request) || !text_is(request->operation, "UPDATE"))
        return true;
    if (!json_is_object(request->old_object))
        return error_set(error, "the UPDATE has no oldObject");
    hearing->old = pod_read(kind_pod, request->old_object, error);
    return hearing->old || error_prefix(error, "oldObject.");
}

static bool is_in_group(const struct request *request, const char *name)
{
    LIST_EACH (const char, group, &request->groups)
        if (text_is(group, name))
            return true;
    return false;
}

static const char *find_exemption(const struct policy *policy, const struct request *request,
                                  const struct pod *pod)
{
    if (glob_match_any(&policy->exempt_namespaces, request->namespace))
        return text_format("namespace %s", text_quote(request->namespace));
    if (glob_match_any(&policy->exempt_users, request->user))
        return text_format("user %s", text_quote(request->user));
    LIST_EACH (const char, group, &request->groups)
        if (glob_match_any(&policy->exempt_groups, group))
            return text_format("group %s", text_quote(group));
    /* Anyone can write the annotation, so it counts only from a node. */
    if (pod_is_mirror(pod) && text_starts(request->user, "system:node:") &&
        is_in_group(request, "system:nodes"))
        return "mirror pod";
    return NULL;
}

/* Returns whether there is a pod to change or judge. If not, the decision is made. */
static bool open_hearing(struct hearing *hearing, const struct policy *policy,
                         const struct request *request, time_t now)
{
    struct error error;
    hearing->request = *request;
    hearing->decision.allowed = true;
    if (is_delete(request))
        return false;
    if (!check_request(request, &error) || !read_pods(hearing, &error)) {
        hearing->decision = (struct decision){.unreadable = text_format("%s", error.text)};
        return false;
    }
    /* A workload's pods are created by its controller, whoever wrote it. */
    if (is_workload(request))
        request_set_user(&hearing->request, request->kind->controller);
    hearing->decision.exempt = find_exemption(policy, &hearing->request, hearing->decision.pod);
    hearing->scope = policy_scope(policy, request->namespace, now);
    return !hearing->decision.exempt;
}

static void mutate(struct hearing *hearing)
{
    struct decision *decision = &hearing->decision;
    bool mirror = pod_is_mirror(decision->pod);
    if (!mirror && !hearing->old)
        decision->mutation = mutate_new_pod(&hearing->scope, decision->pod, hearing->notes);
    else if (!mirror && text_is(hearing->request.subresource, "ephemeralcontainers"))
        decision->mutation = mutate_new_containers(&hearing->scope, decision->pod, hearing->old);
    else if (hearing->notes)
        list_add(hearing->notes, mirror ? "profiles never apply to a mirror pod"
                                        : "profiles apply only when a pod is created");
}

static void judge(struct hearing *hearing)
{
    struct decision *decision = &hearing->decision;
    decision->judgement = judge_pod(&hearing->scope, decision->pod, hearing->old, hearing->notes);
    decision->allowed = !decision->judgement.refused;
}

struct decision decide_both(const struct policy *policy, const struct request *request, time_t now,
                            struct list *notes)
{
    struct hearing hearing = {.notes = notes};
    if (open_hearing(&hearing, policy, request, now)) {
        mutate(&hearing);
        judge(&hearing);
        hearing.decision.warnings = word_pod_warnings(&hearing.decision);
    }
    return hearing.decision;
}

struct decision decide_unreadable(const struct request *request, const char *why)
{
    const char *object_kind = member_text(request->object, "kind");
    struct decision decision = {.unreadable = why};
    /* A workload is never refused: its pods are judged when they come. */
    if (is_workload(request) && !request->fault &&
        (!*object_kind || text_is(object_kind, request->kind_name))) {
        decision.allowed = true;
        list_add(&decision.warnings, word_unchecked_workload(why));
    }
    decision.allowed |= is_delete(request);
    return decision;
}

static struct decision decide_mutate(const struct policy *policy, const struct request *request,
                                     time_t now)
{
    struct hearing hearing = {0};
    if (request->kind == kind_pod && open_hearing(&hearing, policy, request, now)) {
        mutate(&hearing);
        hearing.decision.warnings = word_pod_warnings(&hearing.decision);
    }
    /* This webhook sees pods before the API server has validated them. One that is malformed is
     * left as it is, for the API server and then /validate to refuse. */
    hearing.decision.allowed = true;
    return hearing.decision;
}

static struct decision decide_validate(const struct policy *policy, const struct request *request,
                                       time_t now)
{
    struct hearing hearing = {0};
    struct decision *decision = &hearing.decision;
    if (!open_hearing(&hearing, policy, request, now))
        return decision->unreadable ? decide_unreadable(request, decision->unreadable) : *decision;
    if (!is_workload(request)) {
        judge(&hearing);
        decision->warnings = word_pod_warnings(decision);
        return *decision;
    }
    mutate(&hearing);
    judge(&hearing);
    decision->warnings = word_workload_warnings(decision);
    decision->mutation = (struct mutation){0};
    decision->allowed = true;
    return *decision;
}

struct decision decide(const struct policy *policy, enum webhook webhook,
                       const struct request *request, time_t now)
{
    return webhook == WEBHOOK_MUTATE ? decide_mutate(policy, request, now)
                                     : decide_validate(policy, request, now);
}
