#include "admission/webhooks.h"

#include <string.h>

#include "base/text.h"
#include "engine/record.h"
#include "engine/wording.h"

const char *const webhook_names[WEBHOOK_COUNT] = {"mutate", "validate"};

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
    if (!*request->facts.namespace && !(request->kind->traits & KIND_CLUSTER_WIDE))
        return error_set(error, "the request has no namespace");
    if (!json_is_object(request->object) && !request->unread)
        return error_set(error, "the request has no object");
    if (*object_kind && !text_is(object_kind, request->kind_name))
        return error_set(error, "the request is for a %s, but its object has kind %s",
                         request->kind_name, text_quote(object_kind));
    return true;
}

/* A request that only claims to be for a workload must not pass as one. A custom resource that the
 * policy does not describe is no pod either, and refusing it would only stop its users. */
static bool is_workload(const struct request *request)
{
    const char *object_kind = member_text(request->object, "kind");
    bool is_custom = strchr(request->group, '.') && !text_is(request->kind_name, "Pod");
    return (request->kind ? kind_is_workload(request->kind) : is_custom) && !request->fault &&
           (!*object_kind || text_is(object_kind, request->kind_name));
}

static struct decision ask(const struct policy *policy, const struct request *request,
                           enum steps steps, bool explain)
{
    struct error error;
    if (!request->fault && text_is(request->operation, "DELETE"))
        return (struct decision){.allowed = true, .path = ""};
    if (!check_request(request, &error))
        return (struct decision){.unreadable = text_format("%s", error.text), .path = ""};
    enum occasion occasion = is_workload(request) && steps & STEP_JUDGE        ? OCCASION_PREVIEW
                             : text_is(request->operation, "UPDATE")           ? OCCASION_UPDATE
                             : request->is_stored && request->kind == kind_pod ? OCCASION_RESTART
                                                                               : OCCASION_CREATE;
    return decide(&(struct question){policy, request->facts, occasion, steps, explain,
                                     request->kind, request->object, request->old_object,
                                     request->unread});
}

struct decision webhooks_decide(const struct policy *policy, const struct request *request,
                                bool explain)
{
    return ask(policy, request, STEP_BOTH, explain);
}

/* This webhook sees pods before the API server has validated them. One that is malformed is left as
 * it is, for the API server and then /validate to refuse. One that is only too large is not, as
 * /validate might yet admit it unmutated. */
static struct decision answer_mutate(const struct policy *policy,
                                     const struct webhook_options *options,
                                     const struct request *request)
{
    bool is_pod = request->kind == kind_pod;
    if (!is_pod && !(options->mutate_workloads && request->kind && is_workload(request)))
        return (struct decision){.allowed = true};
    struct decision decision = ask(policy, request, STEP_MUTATE, false);
    decision.allowed |= !decision.needs_labels && !(is_pod && request->unread);
    return decision;
}

/* A workload is never refused: its pods are judged when they come. */
static struct decision warn_only(const struct decision *preview)
{
    return (struct decision){
        .needs_labels = preview->needs_labels,
        .allowed = !preview->needs_labels,
        .unreadable = preview->unreadable,
        .exempt = preview->exempt,
        .pod = preview->pod,
        .violations = preview->violations,
        .grants = preview->grants,
        .warnings = preview->exempt ? preview->warnings : word_warnings(preview, MODE_ENFORCE),
    };
}

static struct decision answer_validate(const struct policy *policy,
                                       const struct webhook_options *options,
                                       const struct request *request)
{
    if (!is_workload(request)) {
        const json_t *annotations = member(member(request->object, "metadata"), "annotations");
        struct request asked = *request;
        asked.facts.may_be_unhidden =
            options->is_settling && !member(annotations, ANNOTATION_ADDED);
        return ask(policy, &asked, STEP_JUDGE, false);
    }
    struct decision preview = ask(policy, request, STEP_BOTH, false);
    return warn_only(&preview);
}

struct decision webhook_answer(const struct policy *policy, enum webhook webhook,
                               const struct webhook_options *options, const struct request *request)
{
    struct decision decision = webhook == WEBHOOK_MUTATE
                                   ? answer_mutate(policy, options, request)
                                   : answer_validate(policy, options, request);
    if (!decision.needs_labels || !options->labels_fault)
        return decision;
    struct decision unknown = {
        .unreadable = text_format("the labels of namespace %s are unknown: %s",
                                  text_quote(request->facts.namespace), options->labels_fault),
        .help = json_string_value(policy->settings.json[SETTING_HELP])};
    return is_workload(request) ? warn_only(&unknown) : unknown;
}
