/* The body of a request, under the policy that its length selects. */
#include <string.h>

#include "codec/json_scan.h"
#include "promises.h"
#include "scramble.h"
#include "target.h"

/* jansson takes no NUL in a key, so each \u0000 is first spelt as TEXT_NUL. It overlooks a raw NUL
 * that follows a number or a word, which is no JSON. */
static json_t *parse_with_jansson(const char *bytes, size_t length, bool *is_unsure)
{
    char *copy = text_copy(bytes, length);
    for (size_t at = 0; at < length; at += copy[at] == '\\' ? 2 : 1)
        if (text_starts(copy + at, "\\u0000"))
            memcpy(copy + at + 2, (char[]){'F', 'D', 'D', '0'}, 4);
    json_error_t error = {0};
    json_t *json = memchr(bytes, '\0', length)
                       ? NULL
                       : json_loadb(copy, length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
    /* That can make two keys alike, so the scanner takes no key that holds it for a duplicate. */
    *is_unsure = json_error_code(&error) == json_error_duplicate_key &&
                 (strcasestr(copy, "\\ufdd0") || strstr(copy, TEXT_NUL));
    return json;
}

static size_t depth_of(const json_t *json)
{
    size_t deepest = 0;
    MEMBER_EACH (key, value, json) {
        size_t depth = depth_of(value);
        deepest = depth > deepest ? depth : deepest;
    }
    JSON_EACH (item, json) {
        size_t depth = depth_of(item);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest + (json_is_object(json) || json_is_array(json));
}

/* Returns whether the text is nested too deep. */
static bool require_same_value(const char *bytes, size_t length, const struct field *fields,
                               const json_t *reference)
{
    struct json_scan scan = {bytes, length, fields, .wrapping = 2};
    json_t *json = json_scan(&scan);
    REQUIRE(!reference || json, "the scanner rejects JSON at byte %zu: %s", scan.offset,
            scan.fault);
    REQUIRE(!reference || scan.too_deep == (depth_of(reference) > NESTING_MAX + 2),
            "the scanner is wrong about the depth");
    if (scan.too_deep)
        return true;
    REQUIRE(reference || !json, "the scanner accepts what jansson rejects");
    REQUIRE(!json || text_is(json_dumps(json_whole(json), JSON_ENCODE_ANY),
                             json_dumps(reference, JSON_ENCODE_ANY)),
            "the scanner reads %s", json_to_line(json));
    REQUIRE(!json || json_equal(json_loads(json_to_line(json), JSON_DECODE_ANY, NULL), json),
            "jansson does not read back %s", json_to_line(json));
    return false;
}

/* As if nearly every row of the tables had been forgotten. */
static json_t *scan_with_few_fields(const char *bytes, size_t length)
{
    const struct field none[] = {{0}};
    const struct field *pod = FIELDS(FIELD_OF("metadata", OBJECT, none),
                                     FIELD_OF("spec", OBJECT,
                                              FIELDS(FIELD_OF("containers", OBJECTS, none),
                                                     FIELD_OF("volumes", OBJECTS, none))));
    const struct field *request =
        FIELDS(FIELD_OF("object", OBJECT, pod), FIELD_OF("oldObject", OBJECT, pod));
    return json_scan(&(struct json_scan){
        bytes, length, FIELDS(FIELD_OF("request", OBJECT, request)), .wrapping = 2});
}

static void require_same_answer(struct reply usual, struct reply other, const char *parse)
{
    REQUIRE(usual.status == other.status && text_is(usual.text, other.text),
            "the answer is %s\nbut %s it is %s", usual.text, parse, other.text);
}

void target_test(const char *bytes, size_t length)
{
    const struct policy *policy = target_policy(length);
    bool is_unsure = false;
    const json_t *review = parse_with_jansson(bytes, length, &is_unsure);
    if (is_unsure)
        return;
    require_same_value(bytes, length, NULL, review);
    require_same_value(bytes, length, (const struct field[]){{0}}, review);
    bool too_deep = require_same_value(bytes, length, review_fields, review);
    for (enum webhook webhook = 0; webhook < WEBHOOK_COUNT; webhook++) {
        struct reply fast = ask(policy, webhook, bytes, length, NULL);
        REQUIRE(review || too_deep || fast.status == 400, "what is not JSON is answered");
        if (!review || too_deep)
            continue;
        require_same_answer(fast, ask(policy, webhook, bytes, length, json_deep_copy(review)),
                            "by jansson");
        require_same_answer(
            fast, ask(policy, webhook, bytes, length, scan_with_few_fields(bytes, length)),
            "with few fields");
    }
    if (review && !too_deep)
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
