#include "cli/result.h"

#include <string.h>

#include "analysis/next_pod.h"
#include "k8s/idle.h"
#include "k8s/stored.h"
#include "k8s/workload.h"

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
    const json_t *namespace = member(member(object, "metadata"), "namespace");
    struct request request = {
        .operation = "CREATE",
        .subresource = "",
        .facts.namespace =
            json_string_length(namespace) ? json_string_value(namespace) : submission->namespace,
        .name = "",
        .group = object_group(object),
        .kind_name = member_text(object, "kind"),
        .object = object,
        .is_stored = object_is_stored(object),
    };
    request.kind = kind_find(&submission->offline.policy->kinds, request.group, request.kind_name);
    if (namespace && !json_is_string(namespace))
        request.fault = "metadata.namespace must be text; quote it";
    const struct kind *meant =
        request.kind ? NULL : kind_find_near_miss(request.group, request.kind_name);
    if (meant) {
        request.kind = meant;
        request.fault = kind_describe_near_miss(object, meant);
    }
    if (request.kind && (request.kind->traits & KIND_CLUSTER_WIDE))
        request.facts.namespace = "";
    const char *node = *submission->user ? NULL : pod_mirroring_node(object);
    facts_set_user(&request.facts, node ? node : submission->user);
    LIST_EACH (const char, group, &submission->groups)
        list_add(&request.facts.groups, group);
    return request;
}

static struct result result_of_whole(struct submission *submission, const struct manifest *manifest)
{
    struct request request = request_to_create(submission, manifest->object);
    bool is_review = text_is(request.kind_name, "AdmissionReview");
    struct error error;
    if (is_review && !request_read(manifest->object, &request, &error))
        request.fault = text_format("%s", error.text);
    if (is_review)
        request.kind =
            kind_find(&submission->offline.policy->kinds, request.group, request.kind_name);

    struct result result = {
        .manifest = manifest,
        .is_first = true,
        .object = json_is_object(request.object) ? request.object : NULL,
        .judged = request.kind || is_review,
        .kind = request.kind_name,
        .namespace = request.facts.namespace,
        .name = *request.name ? request.name : object_name(request.object),
        .template = "",
        .names_template = strchr(request.group, '.') != NULL,
        .decision.allowed = true,
    };
    request.facts.now = submission->now;
    request.facts.labels = offline_labels(&submission->offline, result.namespace);
    if (result.judged)
        result.decision =
            webhooks_decide(submission->offline.policy, &request, submission->explain);
    if (result.decision.needs_labels)
        result.decision.unreadable = text_format(LABELS_UNKNOWN, text_quote(result.namespace));
    if (!result.decision.unreadable || result.decision.pod)
        offline_announce(&submission->offline);
    return result;
}

bool object_is_spent(const json_t *object)
{
    const char *kind = member_text(object, "kind");
    if (text_is(kind, "Pod"))
        return pod_has_finished(object);
    return workload_is_idle(object) ||
           (object_controller(object) && text_among(kind, CHOICES("ReplicaSet", "Job")));
}

struct list results_of(struct submission *submission, const struct manifest *manifest)
{
    struct result *whole = ARENA_NEW(struct result);
    *whole = result_of_whole(submission, manifest);
    const struct list *templates = &whole->decision.templates;
    struct list results = {0};
    LIST_EACH (const struct decision, template, templates) {
        struct result *result = ARENA_NEW(struct result);
        *result = *whole;
        result->template = template->path;
        result->names_template |= templates->count > 1;
        result->is_first = template_at == 0;
        result->decision = *template;
        result->decision.help = template->allowed ? NULL : whole->decision.help;
        /* The object's own explanation ends with its templates'. */
        size_t own = whole->decision.explanation.count;
        if (result->is_first && own) {
            LIST_EACH (const struct decision, each, templates)
                own -= each->explanation.count;
            result->decision.explanation = whole->decision.explanation;
            result->decision.explanation.count = own;
            LIST_EACH (const char, note, &template->explanation)
                list_add(&result->decision.explanation, note);
        }
        list_add(&results, result);
    }
    if (results.count == 0)
        list_add(&results, whole);
    return results;
}

const char *result_title(const struct result *result)
{
    bool has_path = result->names_template && *result->template;
    return text_format("%s %s%s%s%s%s", text_escape(result->kind, TEXT_SHOWN_MAX),
                       text_escape(result->namespace, TEXT_SHOWN_MAX),
                       *result->namespace ? "/" : "", text_escape(result->name, 2 * TEXT_SHOWN_MAX),
                       has_path ? " " : "",
                       has_path ? text_escape(result->template, 2 * TEXT_SHOWN_MAX) : "");
}

bool result_is_unreadable(const struct result *result, struct error *error)
{
    return result->decision.unreadable &&
           !error_set(error, "%s: %s: %s", manifest_place(result->manifest), result_title(result),
                      result->decision.unreadable);
}

void results_note_unknown(const struct unknown_kinds *unknown)
{
    struct list lines = unknown_kinds_describe(unknown);
    LIST_EACH (const char, line, &lines)
        fprintf(stderr, "gpugate: %s\n", line);
}
