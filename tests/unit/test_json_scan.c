#include "codec/json_scan.h"
#include "fixtures.h"

static const struct field listed[] = {FIELD_OF("in", OBJECTS, FIELDS(FIELD("a", TEXT))), {0}};

/* With ' for ". No byte follows the input, so that reading past its end is seen. */
static struct json_scan scan_of(const char *text, const struct field *fields)
{
    size_t length = strlen(text);
    char *bytes = arena_alloc(length);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    return (struct json_scan){bytes, length, fields};
}

static json_t *scanned(const char *text, const struct field *fields)
{
    struct json_scan scan = scan_of(text, fields);
    return json_scan(&scan);
}

static const char *many_keys(const char *last)
{
    struct buffer map = {0};
    for (int i = 0; i < 40; i++)
        buffer_format(&map, "%c'k%d':1", i ? ',' : '{', i);
    return text_format("%s,'%s':1}", buffer_text(&map), last);
}

TEST(built_or_deferred_a_value_is_what_jansson_makes_of_it)
{
    /* clang-format off */
    const char *const values[] = {
        "", "0", "-0", "01", "1.", "1.0", "1e", "1E+2", "-", "+1", ".5", "1-1", "1e999", "1e-999",
        "999999999999999999", "9223372036854775807", "9223372036854775808", "-9223372036854775809",
        "true", "tru", "truex", "false", "null", "nul", "[]", " [ 1 ,\t{ } ]\r\n", "[1,]", "[1 2]",
        "[}", "1,", "1}", "{'a'}", "{'a':1,}", "{a:1}", "{'':1}", "\f1", "\xef\xbb\xbf[]",
        "''", "'\\x'", "'\\u12g4'", "'\\u12'", "'\\'\\\\\\/\\b\\f\\n\\r\\t'", "'a\\u00e9\\u20ACb'",
        "'\\ud83d\\ude00'", "'\\ud83d'", "'\\ude00'", "'\\ud83d\\u0041'", "'\\ude00\\ude00'",
        "'\n'", "'\x1f'", "' \x7f'", "'\xff'", "'\xc0\x80'", "'\xed\xa0\x80'", "'\xf0\x9f\x98\x80'",
        "{'a':1,'a':2}", "{'a':1,'\\u0061':2}", "{'a':{'a':1},'b':{'a':1}}", "{'a':'\\',\\'a\\':1'}",
        many_keys("k0"), many_keys("k16"), many_keys("k3\\u0039"), many_keys("k40"),
    };
    /* clang-format on */
    static const char *const places[][2] = {
        {"{'x':", "}"}, {"{'x':[", "],'padding':1}"}, {"{'in':[{'a':", "}]}"}};
    EACH_ROW (values)
        for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
            struct json_scan scan =
                scan_of(text_format("%s%s%s", places[i][0], *row, places[i][1]), listed);
            json_t *expected = json_loadb(scan.bytes, scan.length, JSON_REJECT_DUPLICATES, NULL);
            json_t *seen = json_whole(json_scan(&scan));
            ck_assert_msg(expected ? json_equal(seen, expected) : !seen && scan.fault, "%s", *row);
        }
}

TEST(a_member_that_no_table_lists_can_be_read_and_changed)
{
    json_t *json = scanned("{'\\u0069n':[{'b':'text'}],'x':{'y':true},'z':null}", listed);
    ASSERT_TEXT(member_text(json_array_get(member(json, "in"), 0), "b"), "text");
    ck_assert(member_true(member(json, "x"), "y") && member_exists(json, "z") &&
              !member(json, "z"));
    member_set_text(member(json, "x"), "added", "a");
    struct buffer seen = {0};
    MEMBER_EACH(key, value, json)
    {
        buffer_format(&seen, "%s%zu ", key, json_object_size(value));
        if (text_is(key, "x"))
            break;
    }
    ASSERT_TEXT(buffer_text(&seen), "in0 x2 ");
    ASSERT_VALUE(json_whole(json), "{in: [{b: text}], x: {'y': true, added: a}, z: null}");
}

TEST(what_is_deferred_takes_no_memory_until_it_is_read)
{
    struct json_scan scan =
        scan_of(text_format("{'x':[%s1]}", repeated("{'\\n':1.5},", 1000)), listed);
    size_t before = arena_running()->used;
    json_t *json = json_scan(&scan);
    ck_assert_uint_lt(arena_running()->used - before, KIB);
    ck_assert_uint_eq(json_array_size(member(json, "x")), 1001);
}

TEST(comparing_builds_nothing_that_is_spelt_alike)
{
    const char *large = text_format("{'x':[%s1],'y':", repeated("{},", 1000));
    json_t *json = scanned(text_format("%s{'a':1,'b':[2]}}", large), listed);
    static const struct {
        const char *y;
        bool same;
    } rows[] = {{"{'b':[2], 'a':1}", true},       {"{'a':1,'b':[2,3]}", false}, {"{'a':1}", false},
                {"{'a':1,'b':[2],'c':3}", false}, {"{'a':1,'b':{}}", false},    {"null", false}};
    EACH_ROW (rows) {
        size_t before = arena_running()->used;
        json_t *other = scanned(text_format("%s%s}", large, row->y), listed);
        ck_assert_msg(json_same(json, other) == row->same && json_same(other, json) == row->same,
                      "%s", row->y);
        ck_assert_uint_lt(arena_running()->used - before, 16 * KIB);
    }
}

TEST(what_was_deferred_and_then_changed_differs)
{
    json_t *json = scanned("{'x':{}}", listed), *other = scanned("{'x':{}}", listed);
    member_set_text(member(json, "x"), "a", "b");
    ck_assert(!json_same(json, other) && !json_same(other, json));
}

TEST(a_nul_and_its_stand_in_are_not_one_key)
{
    json_t *json = scanned("{'x':{'\\u0000':1,'\\ufdd0':2,'y':true}}", listed);
    ck_assert(member_true(member(json, "x"), "y"));
}

TEST(a_nul_stays_visible)
{
    json_t *json = scanned("{'a\\u0000':'\\u0000\\\\u0000'}", listed);
    ASSERT_TEXT(member_text(json, "a" TEXT_NUL), TEXT_NUL "\\u0000");
}

TEST(no_prefix_of_a_document_is_json)
{
    const char *whole = "{'x':[-1.5e+3,true,false,null],'a':'\\u00e9\\n\xf0\x9f\x98\x80'}";
    ck_assert(scanned(whole, listed) != NULL);
    for (size_t length = 0; length < strlen(whole); length++)
        ck_assert_msg(!scanned(text_copy(whole, length), listed), "%zu bytes", length);
}

static bool is_too_deep(size_t depth)
{
    struct json_scan scan = scan_of(
        text_format("{'x':%s']'%s}", repeated("[", depth - 1), repeated("]", depth - 1)), listed);
    ck_assert(json_scan(&scan) != NULL);
    return scan.too_deep;
}

TEST(nesting_past_the_limit_takes_no_stack)
{
    ck_assert(!is_too_deep(NESTING_MAX) && is_too_deep(NESTING_MAX + 1) && is_too_deep(200000));
}
