#include "cli/result.h"

#include <string.h>

#include "analysis/audit.h"
#include "k8s/stored.h"

bool submission_from_flags(struct submission *submission, const struct arguments *arguments,
                           struct error *error)
{
    *submission = (struct submission){
        .namespace = flag_text(arguments, "namespace", "default"),
        .user = flag_text(arguments, "as", ""),
        .groups = flag_values(arguments, "as-group"),
        .now = time(NULL),
    };
    return offline_open(&submission->offline, arguments, (struct list){0}, error);
}

static struct request request_to_create(const struct submission *submission, json_t *object)
{
    const char *version = member_text(object, "apiVersion");
    const char *slash = strchr(version, '/');
    const json_t *namespace = member(member(object, "metadata"), "namespace");
    struct request request = {
        .operation = "CREATE",
        .subresource = "",
        .facts.namespace =
            json_string_length(namespace) ? json_string_value(namespace) : submission->namespace,
        .name = "",
        .group = slash ? text_copy(version, (size_t)(slash - version)) : "",
        .kind_name = member_text(object, "kind"),
        .object = object,
    };
    request.kind = kind_find(&submission->offline.policy->kinds, request.group, request.kind_name);
    if (namespace && !json_is_string(namespace))
        request.fault = "metadata.namespace must be text; quote it";
    /* A custom resource's group has a dot. Anything else is a slip that would go unchecked. */
    const struct kind *meant =
        request.kind || strchr(request.group, '.') ? NULL : kind_find_loosely(request.kind_name);
    if (meant) {
        request.kind = meant;
        request.fault =
            text_format("there is no kind %s in apiVersion %s; did you mean \"%s\" in %s%sv1?",
                        text_quote(request.kind_name), text_quote(version), meant->name,
                        meant->group, *meant->group ? "/" : "");
    }
    const char *node = *submission->user ? NULL : pod_mirroring_node(object);
    facts_set_user(&request.facts, node ? node : submission->user);
    LIST_EACH (const char, group, &submission->groups)
        list_add(&request.facts.groups, group);
    return request;
}

struct result result_of(struct submission *submission, const struct manifest *manifest)
{
    struct request request = request_to_create(submission, manifest->object);
    bool is_review = text_is(request.kind_name, "AdmissionReview");
    struct error error;
    if (is_review && !request_read(manifest->object, &request, &error))
        request.fault = text_format("%s", error.text);

    struct result result = {
        .manifest = manifest,
        .object = json_is_object(request.object) ? request.object : NULL,
        .judged = request.kind || is_review,
        .kind = request.kind_name,
        .namespace = request.facts.namespace,
        .name = *request.name ? request.name : object_name(request.object),
        .decision.allowed = true,
    };
    /* A stored pod's node was the scheduler's choice, and its replacement will name none. */
    json_t *spec = member(manifest->object, "spec");
    json_t *node =
        object_is_stored(manifest->object) ? json_incref(member(spec, "nodeName")) : NULL;
    if (node)
        json_object_set(spec, "nodeName", json_null());
    request.facts.now = submission->now;
    request.facts.labels = offline_labels(&submission->offline, result.namespace);
    if (result.judged)
        result.decision =
            webhooks_decide(submission->offline.policy, &request, submission->explain);
    if (result.decision.needs_labels)
        result.decision.unreadable = text_format(LABELS_UNKNOWN, text_quote(result.namespace));
    if (!result.decision.unreadable)
        offline_announce(&submission->offline);
    if (node)
        json_object_set(spec, "nodeName", node);
    return result;
}

const char *result_title(const struct result *result)
{
    return text_format("%s %s/%s", text_escape(result->kind, TEXT_SHOWN_MAX),
                       text_escape(result->namespace, TEXT_SHOWN_MAX),
                       text_escape(result->name, 2 * TEXT_SHOWN_MAX));
}

bool result_is_unreadable(const struct result *result, struct error *error)
{
    return result->decision.unreadable &&
           !error_set(error, "%s:%zu: %s: %s", result->manifest->file, result->manifest->line,
                      result_title(result), result->decision.unreadable);
}
