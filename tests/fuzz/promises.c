#include "promises.h"

#include <openssl/evp.h>
#include <string.h>

#include "admissible.h"
#include "apply_patch.h"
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

static const json_t *find_labels(void *context, const char *namespace)
{
    (void)context, (void)namespace;
    return target_labels();
}

static struct reply reply_to(struct review review)
{
    /* With no byte after it, so that reading past the end is seen. */
    review.body = memcpy(arena_alloc(review.length), review.body, review.length);
    review.options.mutate_workloads = true;
    struct arena arena = {.limit = REVIEW_MEMORY_MAX};
    struct answer answer = {0};
    review_answer(&arena, &review, &answer);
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

struct reply ask(const struct policy *policy, enum webhook webhook, const char *body, size_t length,
                 json_t *reference)
{
    return reply_to((struct review){policy, webhook, body, length, NOW, reference, find_labels});
}

/* A pod that passes untouched anyway does not wait to learn whether its namespace is exempt. */
static json_t *without_exemption(const json_t *response)
{
    json_t *copy = json_deep_copy(response);
    json_t *annotations = member(copy, "auditAnnotations");
    json_object_del(annotations, "exempt");
    if (json_object_size(annotations) == 0)
        json_object_del(copy, "auditAnnotations");
    return copy;
}

static json_t *response_to(const struct policy *policy, enum webhook webhook, const json_t *review)
{
    const char *body = json_to_line(review);
    struct reply reply = ask(policy, webhook, body, strlen(body), NULL);
    if (policy->uses_labels) {
        struct reply blind = reply_to((struct review){policy, webhook, body, strlen(body), NOW});
        REQUIRE(
            blind.status == REVIEW_NEEDS_LABELS || text_is(blind.text, reply.text) ||
                json_equal(without_exemption(blind.response), without_exemption(reply.response)),
            "the labels are not asked for, yet they change %s\nto %s", blind.text, reply.text);
    }
    return reply.response;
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

/* A renamed resource may meet the rules for pods with a GPU, and nothing else. */
static bool is_refused_for_a_rename(const json_t *patch, const json_t *response)
{
    bool renamed = false;
    JSON_EACH (operation, patch)
        renamed |= strstr(member_text(operation, "path"), "/resources/") != NULL;
    struct list lines = text_split(member_text(member(response, "status"), "message"), '\n');
    LIST_EACH (const char, line, &lines)
        if (text_starts(line, "- ") && !text_starts(line, "- gpuLimit:") &&
            !text_starts(line, "- gpuPool:") && !text_starts(line, "- gpuRuntime:") &&
            !text_starts(line, "- gpuRatio:") && !text_starts(line, "- gpuBypass:") &&
            !text_starts(line, "- gpuEnvFrom:"))
            return false;
    return renamed;
}

/* Without what an update gets back, the API server would reject it whatever the verdict. */
static bool restores(const json_t *review, const json_t *patch)
{
    JSON_EACH (operation, patch)
        if (!text_starts(member_text(operation, "path"), "/spec/ephemeralContainers/"))
            return text_is(member_text(member(review, "request"), "operation"), "UPDATE");
    return false;
}

static void require_check_agrees(const struct policy *policy, const json_t *review,
                                 const json_t *patched, const json_t *verdict)
{
    struct submission submission = {
        {policy, .other_labels = target_labels()}, "default", "", .now = NOW, .explain = true};
    struct manifest manifest = {"input", 1, json_deep_copy(review)};
    struct list results = results_of(&submission, &manifest);
    struct result result = *(const struct result *)list_at(&results, 0);
    REQUIRE(result.decision.allowed == member_true(verdict, "allowed"),
            "check disagrees with the verdict %s", json_to_line(verdict));
    REQUIRE(!result.object || json_equal(result.object, patched), "check gives %s\nand not %s",
            json_to_line(result.object), json_to_line(patched));
    LIST_EACH (const char, note, &result.decision.explanation)
        require_printable(note, "");
}

static json_t *object_in(const json_t *review, const char *key)
{
    return member(member(review, "request"), key);
}

static json_t *annotations_in(const json_t *review, const char *key)
{
    return member(member(object_in(review, key), "metadata"), "annotations");
}

/* A workload's templates have records of their own. */
static bool has_record(const json_t *review)
{
    return strstr(json_to_line(review), RECORD) != NULL;
}

static void require_record_earns_nothing(const struct policy *policy, const json_t *review,
                                         const json_t *verdict)
{
    json_t *plain = json_deep_copy(review);
    json_object_del(annotations_in(plain, "object"), RECORD);
    json_object_del(annotations_in(plain, "oldObject"), RECORD);
    if (member_true(verdict, "allowed") && !json_equal(plain, review))
        REQUIRE(member_true(response_to(policy, WEBHOOK_VALIDATE, plain), "allowed"),
                "a record gets a pod admitted");
}

static bool is_default(const char *key, const json_t *value)
{
    const char *text = json_string_value(value);
    if (text && (text_starts(key, "serviceAccount") || text_is(key, "schedulerName")))
        return !*text || text_is(text, "default") || text_is(text, "default-scheduler");
    if (text)
        return !*text && strstr(key, "ClassName");
    return json_is_null(value) || ((json_is_object(value) || json_is_array(value)) &&
                                   json_object_size(value) + json_array_size(value) == 0);
}

/* A copy with one spelling for what the API server takes for the same. */
static json_t *as_stored(const json_t *json)
{
    if (!json_is_object(json) && !json_is_array(json))
        return json_deep_copy(json);
    json_t *copy = json_is_array(json) ? json_array() : json_object();
    JSON_EACH (item, json)
        json_array_append(copy, as_stored(item));
    MEMBER_EACH (key, value, json) {
        json_t *inner = as_stored(value);
        if (!is_default(key, inner))
            json_object_set(copy, key, inner);
    }
    return copy;
}

static bool removes(const json_t *patch)
{
    JSON_EACH (operation, patch)
        if (text_is(member_text(operation, "op"), "remove"))
            return true;
    return false;
}

/* The pod's spec once it is created. NULL if it is exempt, or loses what it came with. */
static json_t *spec_under(const struct policy *policy, const json_t *review)
{
    json_t *object = json_deep_copy(object_in(review, "object"));
    const json_t *patch = patch_in(response_to(policy, WEBHOOK_MUTATE, review));
    const json_t *verdict = response_to(policy, WEBHOOK_VALIDATE, review);
    if (member(member(verdict, "auditAnnotations"), "exempt") ||
        (!has_record(review) && removes(patch)))
        return NULL;
    apply_patch(object, patch, policy, false);
    /* The API server derives these from a class or the account, and they go with it. */
    static const char *const derived[] = {"overhead", "priority", "preemptionPolicy",
                                          "serviceAccount", NULL};
    for (const char *const *key = derived; *key; key++)
        json_object_del(member(object, "spec"), *key);
    return as_stored(member(object, "spec"));
}

/* `mutated` is what some policy made of `original`, which had no record. */
static void require_afresh(const json_t *original, const json_t *mutated)
{
    const struct policy *other = target_policy(strlen(json_to_line(mutated)));
    const json_t *expected = spec_under(other, original);
    const json_t *seen = expected ? spec_under(other, mutated) : NULL;
    REQUIRE(!seen || json_equal(seen, expected), "created again, it is %s\nand not %s",
            json_to_line(seen), json_to_line(expected));
}

/* The API server rewrites the alias from the name, so no review has the two at odds. */
static bool names_two_accounts(const json_t *review)
{
    const json_t *spec = member(object_in(review, "object"), "spec");
    return member(spec, "serviceAccountName") && member(spec, "serviceAccount") &&
           !json_equal(member(spec, "serviceAccountName"), member(spec, "serviceAccount"));
}

void require_promises(const struct policy *policy, const json_t *review)
{
    const json_t *before = response_to(policy, WEBHOOK_VALIDATE, review);
    if (!before)
        return;
    const json_t *request = member(review, "request");
    bool is_fresh = !has_record(review);
    require_admissible(policy, request, before);
    require_record_earns_nothing(policy, review, before);
    REQUIRE(!policy->is_trial ||
                !strstr(member_text(member(before, "status"), "message"), "\n- ") ||
                strstr(member_text(member(before, "status"), "message"), "\n- gpuLimit: "),
            "a trial refuses: %s", json_to_line(before));

    const json_t *patch = patch_in(response_to(policy, WEBHOOK_MUTATE, review));
    json_t *mutated = json_deep_copy(review);
    json_t *object = object_in(mutated, "object");
    const json_t *after = before;
    if (patch) {
        apply_patch(object, patch, policy, is_fresh);
        const json_t *again = patch_in(response_to(policy, WEBHOOK_MUTATE, mutated));
        REQUIRE(!again || names_two_accounts(review),
                "mutation does not settle: after %s\ncomes %s", json_to_line(patch),
                json_to_line(again));
        after = response_to(policy, WEBHOOK_VALIDATE, mutated);
        require_admissible(policy, member(mutated, "request"), after);
        REQUIRE(member_true(after, "allowed") || !member_true(before, "allowed") || !is_fresh ||
                    restores(review, patch) || is_refused_for_a_rename(patch, after),
                "the patch %s\ngets the pod refused: %s", json_to_line(patch), json_to_line(after));
        if (is_fresh && !removes(patch) && !names_two_accounts(review) &&
            !is_workload(policy, request) && text_is(member_text(request, "operation"), "CREATE") &&
            member(annotations_in(mutated, "object"), RECORD))
            require_afresh(review, mutated);
    }
    /* The server lets every workload in, where `check` reports on its pods. */
    if (!is_workload(policy, request))
        require_check_agrees(policy, review, object, after);
}
