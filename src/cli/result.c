#include "cli/result.h"

#include <string.h>
#include <unistd.h>

#include "base/glob.h"

struct submission submission_from_flags(const struct arguments *arguments,
                                        const struct policy *policy)
{
    if (!policy_exempts(policy, "kube-system") && isatty(STDERR_FILENO))
        fputs("gpugate: note: kube-system is not exempt. To lay a file over a preset, name both: "
              "--policy default --policy FILE\n",
              stderr);
    return (struct submission){
        .policy = policy,
        .namespace = flag_text(arguments, "namespace", "default"),
        .user = flag_text(arguments, "as", ""),
        .groups = flag_values(arguments, "as-group"),
        .now = time(NULL),
    };
}

/* In a dump of a cluster, a mirror pod is one that its node sent. */
static const char *find_mirroring_node(const json_t *object)
{
    const json_t *metadata = member(object, "metadata");
    if (!member(metadata, "uid") || !member(member(metadata, "annotations"), MIRROR_ANNOTATION))
        return NULL;
    JSON_EACH (owner, member(metadata, "ownerReferences"))
        if (text_is(member_text(owner, "kind"), "Node"))
            return text_format("system:node:%s", member_text(owner, "name"));
    return NULL;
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
    request.kind = kind_find(request.group, request.kind_name);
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
    const char *node = *submission->user ? NULL : find_mirroring_node(object);
    facts_set_user(&request.facts, node ? node : submission->user);
    LIST_EACH (const char, group, &submission->groups)
        list_add(&request.facts.groups, group);
    return request;
}

struct result result_of(const struct submission *submission, const struct manifest *manifest)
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
    json_t *node = member(member(manifest->object, "metadata"), "resourceVersion")
                       ? json_incref(member(spec, "nodeName"))
                       : NULL;
    if (node)
        json_object_set(spec, "nodeName", json_null());
    request.facts.now = submission->now;
    if (result.judged)
        result.decision = webhooks_decide(submission->policy, &request, submission->explain);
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
