#include "promises.h"

#include <openssl/evp.h>
#include <string.h>

#include "apply_patch.h"
#include "base/glob.h"
#include "cli/result.h"
#include "engine/wording.h"
#include "target.h"

static void require_well_formed(const json_t *response)
{
    const json_t *allowed = member(response, "allowed");
    const char *message = member_text(member(response, "status"), "message");
    REQUIRE(json_is_boolean(allowed) && *member_text(response, "uid"), "no verdict or no uid");
    REQUIRE(json_is_true(allowed) || (*message && !member(response, "patch")),
            "a refusal has no message, or has a patch");
    require_printable(message, "\n");
    JSON_EACH (warning, member(response, "warnings")) {
        require_printable(json_string_value(warning), "");
        REQUIRE(json_string_length(warning) <= WARNING_MAX, "a warning is too long");
    }
}

struct reply ask(const struct policy *policy, enum webhook webhook, const char *body, size_t length,
                 json_t *reference)
{
    /* With no byte after it, so that reading past the end is seen. */
    char *copy = memcpy(arena_alloc(length), body, length);
    struct arena arena = {.limit = REVIEW_MEMORY_MAX};
    struct answer answer;
    review_answer(&arena, &(struct review){policy, webhook, copy, length, NOW, reference}, &answer);
    struct reply reply = {
        answer.status,
        text_format("%s", answer.status == 200 ? answer.response : answer.problem.text)};
    arena_release(&arena);

    require_printable(reply.text, "");
    if (reply.status == 200) {
        reply.response = member(json_loads(reply.text, 0, NULL), "response");
        require_well_formed(reply.response);
    }
    return reply;
}

static json_t *response_to(const struct policy *policy, enum webhook webhook, const json_t *review)
{
    const char *body = json_to_line(review);
    return ask(policy, webhook, body, strlen(body), NULL).response;
}

static json_t *patch_in(const json_t *response)
{
    const char *encoded = member_text(response, "patch");
    if (!*encoded)
        return NULL;
    char *decoded = arena_alloc(strlen(encoded) + 1);
    EVP_DecodeBlock((unsigned char *)decoded, (const unsigned char *)encoded, (int)strlen(encoded));
    json_t *patch = json_loads(decoded, 0, NULL);
    REQUIRE(json_array_size(patch) > 0, "the patch is not a list of operations: %s", decoded);
    return patch;
}

static bool has_privileged_container(const json_t *spec)
{
    static const char *const lists[] = {"containers", "initContainers", "ephemeralContainers",
                                        NULL};
    for (const char *const *list = lists; *list; list++)
        JSON_EACH (container, member(spec, *list)) {
            const json_t *flag = member(member(container, "securityContext"), "privileged");
            if (!json_is_object(container) || (flag && !json_is_false(flag)))
                return true;
        }
    return false;
}

static bool is_named_in(const struct namespaces *set, const char *namespace)
{
    struct list names = namespaces_names(set);
    return glob_match_any(&names, namespace);
}

static bool is_granted_privilege(const struct policy *policy, const json_t *request)
{
    const json_t *spec = member(member(request, "object"), "spec");
    const char *account = member_text(spec, "serviceAccountName");
    account = *account ? account : member_text(spec, "serviceAccount");
    LIST_EACH (const struct grant, grant, &policy->grants)
        if (grant->allowed & RULE_BIT(RULE_PRIVILEGED) &&
            (!*grant->last_day || NOW < grant->expiry) &&
            is_named_in(grant->namespaces, member_text(request, "namespace")) &&
            glob_match_any(&grant->accounts, *account ? account : DEFAULT_ACCOUNT))
            return true;
    return false;
}

static bool is_workload(const json_t *request)
{
    const json_t *kind = member(request, "kind");
    return !text_is(member_text(kind, "kind"), "Pod") &&
           kind_find(NULL, member_text(kind, "group"), member_text(kind, "kind"));
}

/* Reads the request afresh, without the engine's view of a pod. */
static void require_admissible(const struct policy *policy, const json_t *request,
                               const json_t *response)
{
    const char *operation = member_text(request, "operation");
    const json_t *spec = member(member(request, "object"), "spec");
    if (!member_true(response, "allowed") || text_is(operation, "DELETE") || is_workload(request))
        return;
    if (member(member(response, "auditAnnotations"), "exempt"))
        return;
    bool created = text_is(operation, "CREATE");
    REQUIRE(text_is(member_text(member(request, "kind"), "kind"), "Pod") &&
                json_array_size(member(spec, "containers")) > 0 &&
                (created || (text_is(operation, "UPDATE") &&
                             json_is_object(member(member(request, "oldObject"), "spec")))),
            "something unread is admitted");

    struct scope scope = scope_of(policy, &(struct facts){member_text(request, "namespace")});
    if (created && scope.settings.modes[RULE_PRIVILEGED] == MODE_ENFORCE &&
        has_privileged_container(spec))
        REQUIRE(is_granted_privilege(policy, request), "privilege is admitted without a grant");
}

/* A renamed resource may meet gpuLimit, and nothing else. */
static bool is_refused_for_a_rename(const json_t *patch, const json_t *response)
{
    bool renamed = false;
    JSON_EACH (operation, patch)
        renamed |= strstr(member_text(operation, "path"), "/resources/") != NULL;
    struct list lines = text_split(member_text(member(response, "status"), "message"), '\n');
    return renamed && lines.count == 2 && text_starts(list_at(&lines, 1), "- gpuLimit:");
}

static void require_check_agrees(const struct policy *policy, const json_t *review,
                                 const json_t *patched, const json_t *verdict)
{
    struct submission submission = {policy, "default", "", .now = NOW, .explain = true};
    struct manifest manifest = {"input", 1, json_deep_copy(review)};
    struct result result = result_of(&submission, &manifest);
    REQUIRE(result.decision.allowed == member_true(verdict, "allowed"),
            "check disagrees with the verdict %s", json_to_line(verdict));
    REQUIRE(!result.object || json_equal(result.object, patched), "check gives %s\nand not %s",
            json_to_line(result.object), json_to_line(patched));
    LIST_EACH (const char, note, &result.decision.explanation)
        require_printable(note, "");
}

void require_promises(const struct policy *policy, const json_t *review)
{
    const json_t *before = response_to(policy, WEBHOOK_VALIDATE, review);
    if (!before)
        return;
    require_admissible(policy, member(review, "request"), before);

    const json_t *patch = patch_in(response_to(policy, WEBHOOK_MUTATE, review));
    json_t *mutated = json_deep_copy(review);
    json_t *object = member(member(mutated, "request"), "object");
    const json_t *after = before;
    if (patch) {
        apply_patch(object, patch, policy);
        const json_t *again = patch_in(response_to(policy, WEBHOOK_MUTATE, mutated));
        REQUIRE(!again, "mutation does not settle: after %s\ncomes %s", json_to_line(patch),
                json_to_line(again));
        after = response_to(policy, WEBHOOK_VALIDATE, mutated);
        require_admissible(policy, member(mutated, "request"), after);
        REQUIRE(member_true(after, "allowed") || !member_true(before, "allowed") ||
                    is_refused_for_a_rename(patch, after),
                "the patch %s\ngets the pod refused: %s", json_to_line(patch), json_to_line(after));
    }
    /* The server lets every workload in, where `check` reports on its pods. */
    if (!is_workload(member(review, "request")))
        require_check_agrees(policy, review, object, after);
}
