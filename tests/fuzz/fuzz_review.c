/* The body of a request, under the policy that its length selects. */
#include <string.h>

#include "admission/prune.h"
#include "promises.h"
#include "scramble.h"
#include "target.h"

/* What JSON's grammar allows and jansson does not. */
static bool is_limit_of_jansson(const json_error_t *fault)
{
    enum json_error_code code = json_error_code(fault);
    return code == json_error_numeric_overflow || code == json_error_duplicate_key ||
           text_starts(fault->text, "invalid Unicode");
}

/* The review as jansson reads it whole, or NULL. `is_json` also covers what only jansson rejects.
 */
static json_t *parse_whole(const char *bytes, size_t length, bool *is_json)
{
    char *copy = text_copy(bytes, length);
    struct pruned pruned = prune(copy, length, NULL, NESTING_MAX);
    *is_json = pruned.is_json;
    if (pruned.too_deep)
        return NULL;
    json_error_t fault;
    json_t *json = json_loadb(copy, length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    /* jansson overlooks a raw NUL that follows a number or a word. */
    if (json && !memchr(bytes, '\0', length))
        REQUIRE(pruned.is_json, "the pass rejects JSON at byte %zu", pruned.length);
    if (!json && pruned.is_json)
        REQUIRE(is_limit_of_jansson(&fault), "the pass accepts what is not JSON: %s", fault.text);
    return pruned.is_json ? json : NULL;
}

void target_test(const char *bytes, size_t length)
{
    const struct policy *policy = target_policy(length);
    bool is_json = false;
    const json_t *review = parse_whole(bytes, length, &is_json);
    for (enum webhook webhook = 0; webhook < WEBHOOK_COUNT; webhook++) {
        struct reply pruned = ask(policy, webhook, bytes, length, false);
        struct reply whole = ask(policy, webhook, bytes, length, true);
        REQUIRE(is_json || pruned.status != 200, "what is not JSON is answered");
        if (review || whole.status == 200)
            REQUIRE(pruned.status == whole.status && text_is(pruned.text, whole.text),
                    "pruning changes the answer from %s\nto %s", whole.text, pruned.text);
    }
    if (review)
        require_promises(policy, review);
}

const char *target_vary(const char *bytes, size_t length, unsigned *random)
{
    json_t *review = json_loadb(bytes, length, 0, NULL);
    if (!json_is_object(review))
        return NULL;
    json_t *request = member(review, "request");
    scramble_shaped(review, review_fields, random);
    scramble_shaped(member(request, "object"), pod_fields, random);
    return json_to_line(review);
}
