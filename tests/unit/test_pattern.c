#include <regex.h>
#include <stdlib.h>

#include "fixtures.h"
#include "policy/schema.h"

#define TEXTS_PER_PATTERN 3000

static bool pattern_matches(const char *pattern, const char *text)
{
    struct error error;
    struct schema schema = {SCHEMA_TEXT, .pattern = pattern, .what = "a match"};
    return schema_apply(&schema, node_new_text(text, &(struct node){.file = ""}), "it", &error);
}

static void gather_patterns(const json_t *schema, struct map *patterns)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)schema, key, value) {
        if (text_is(key, "pattern"))
            set_add(patterns, json_string_value(value));
        gather_patterns(value, patterns);
    }
    JSON_EACH (item, schema)
        gather_patterns(item, patterns);
}

static const char *random_text(const struct list *pieces, unsigned *random)
{
    struct buffer text = {0};
    for (int count = rand_r(random) % 5; count > 0; count--)
        buffer_add(&text, list_at(pieces, (size_t)rand_r(random) % pieces->count));
    return buffer_text(&text);
}

TEST(every_pattern_of_the_policy_matches_as_posix_says)
{
    struct list pieces = text_split("a z A Z 0 9 - _ . / * @ ` { : \xc3\xa9 e Gi 2027-06-30 a.io/b "
                                    "status.podIP s metadata.name metadata.labels[' ']",
                                    ' ');
    list_add(&pieces, "\n");
    struct map patterns = {0};
    gather_patterns(schema_to_json(&policy_schema), &patterns);
    ck_assert_uint_gt(patterns.values.count, 10);
    LIST_EACH (const char, pattern, &patterns.values) {
        regex_t posix;
        unsigned random = 1;
        size_t matched = 0;
        ck_assert(*pattern == '^' && regcomp(&posix, pattern, REG_EXTENDED | REG_NOSUB) == 0);
        for (int i = 0; i < TEXTS_PER_PATTERN; i++) {
            const char *text = random_text(&pieces, &random);
            bool matches = pattern_matches(pattern, text);
            if (matches != (regexec(&posix, text, 0, NULL, 0) == 0))
                ck_abort_msg("%s against \"%s\"", pattern, text);
            matched += matches;
        }
        regfree(&posix);
        ck_assert_msg(matched > 0 && matched < TEXTS_PER_PATTERN, "%s is not tested", pattern);
    }
}

TEST(a_long_text_takes_no_stack_and_no_backtracking)
{
    const char *text = repeated("a", 200000);
    ck_assert(pattern_matches("^(a*a*)*$", text) && !pattern_matches("^(a*a*)*b", text));
}
