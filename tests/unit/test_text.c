#include "base/file.h"
#include "fixtures.h"

TEST(control_characters_and_bad_utf8_are_escaped)
{
    static const char *const rows[][2] = {
        {"plain \xc3\xa9", "plain \xc3\xa9"},
        {"a\nb\x1b[2J\x7f", "a\\u000ab\\u001b[2J\\u007f"},
        {"\xc2\x9b", "\\u009b"},
        {"\xe2\x80\x8f", "\\u200f"},
        {TEXT_NUL, "\\u0000"},
        {"\xc0\x80", "\\xc0\\x80"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
        {"\xe2\x82", "\\xe2\\x82"},
    };
    EACH_ROW (rows)
        ASSERT_TEXT(text_escape((*row)[0], 100), (*row)[1]);
}

TEST(shortening_never_splits_a_character)
{
    const char *text = repeated("a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80", 4);
    for (size_t max = 7; max <= strlen(text); max++) {
        const char *shown = text_escape(text, max);
        size_t length = strlen(shown);
        ck_assert(length <= max && length + 4 > max && json_string(shown));
        ASSERT_TEXT(shown,
                    max == strlen(text) ? text : text_format("%.*s...", (int)length - 3, text));
    }
}

TEST(decoding_agrees_with_jansson)
{
    static const unsigned char tails[] = {0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0};
    for (unsigned lead = 0x80; lead <= 0xff; lead++)
        EACH_ROW (tails)
            for (size_t length = 1; length <= 4; length++) {
                const char bytes[] = {(char)lead, (char)*row, (char)0x80, (char)0x80};
                uint32_t point = 0;
                if ((text_decode(bytes, length, &point) == length) != !!json_stringn(bytes, length))
                    ck_abort_msg("%zu bytes from %x %x", length, lead, *row);
            }
}

TEST(formatting_has_no_limit_of_length)
{
    for (size_t length = 250; length < 260; length++)
        ASSERT_TEXT(text_format("%s", repeated("x", length)), repeated("x", length));
}

TEST(splitting_trims_and_drops_empty_pieces)
{
    struct list pieces = text_split(" a ,, b c ,\t,d,", ',');
    ASSERT_TEXT(text_join(&pieces, "|"), "a|b c|d");
}

TEST(the_nearest_spelling_is_suggested)
{
    struct list choices = text_split("hostPorts hostPath privileged", ' ');
    ASSERT_TEXT(text_suggest("HOSTPAHT", &choices), "; did you mean \"hostPath\"?");
    ASSERT_HOLDS(text_suggest(repeated("privileged", 50), &choices), "privileged");
    ASSERT_TEXT(text_suggest("hostNetwork", &choices),
                "; the choices are hostPorts, hostPath, privileged");
    choices = text_split(repeated("--threads ", 30), ' ');
    ASSERT_TEXT(text_suggest("--thread", &choices), "; did you mean \"--threads\"?");
    ASSERT_TEXT(text_suggest("--watch-namespaces", &choices), "");
    ASSERT_TEXT(text_suggest("a", &(struct list){0}), "");
}

TEST(errors_gain_context_and_stay_on_one_line)
{
    struct error error;
    ck_assert(!error_set(&error, "bad %s", "a\nb") && !error_prefix(&error, "file:%d: ", 3));
    ASSERT_TEXT(error.text, "file:3: bad a\\u000ab");
    error_prefix(&error, "%s", repeated("x", 5000));
    ASSERT_TEXT(error.text, text_format("%s...", repeated("x", sizeof error.text - 4)));
}

TEST(maps_keep_the_order_of_first_insertion)
{
    struct map map = {0};
    ck_assert(!map_get(&map, "b") && map_add(&map, "b", "1") && map_add(&map, "a", "2"));
    ck_assert(!map_add(&map, "b", "3"));
    map_put(&map, "b", "4");
    struct list keys = map_sorted_keys(&map);
    ASSERT_TEXT(text_join(&map.values, ""), "42");
    ASSERT_TEXT(text_join(&keys, ""), "ab");
}

TEST(a_json_line_is_printable_ascii)
{
    json_t *object = json_object();
    member_set_text(object, "good", "\x7f\n\xc3\xa9");
    member_set_text(object, "bad", "\xff");
    ASSERT_TEXT(json_to_line(object), "{\"good\":\"\\u007f\\n\\u00E9\",\"bad\":\"\\\\xff\"}");
}

TEST(a_json_line_is_what_jansson_writes)
{
    json_t *json = value_of("{a: [1, -2.5e-300, true, false, null, [], {}, ''], \"k\\t\": {b: c}}");
    for (int point = 1; point < 0x7f; point++)
        json_array_append_new(member(json, "a"), json_sprintf("a%cb", point));
    member_set_text(json, "wide", "\xc2\x80\xef\xbf\xbf\xf0\x9f\x98\x80\xf4\x8f\xbf\xbf");
    ASSERT_TEXT(json_to_line(json), json_dumps(json, JSON_COMPACT | JSON_ENSURE_ASCII));

    struct buffer bad = {0};
    buffer_add_json_text(&bad, "a\xff\xe2\x82");
    ASSERT_TEXT(buffer_text(&bad), "\"a\\\\xff\\\\xe2\\\\x82\"");
}

TEST(a_constant_is_written_once)
{
    struct json_constants constants = {0};
    json_t *list = value_of("[{a: first}, {b: 2}, {c: 3}]");
    json_constants_add(&constants, list);
    json_constants_sort(&constants);
    member_set_text(json_array_get(list, 0), "a", "not seen");
    json_array_append_new(list, value_of("{d: 4}"));
    struct buffer text = {0};
    buffer_add_json(&text, list, &constants);
    ASSERT_TEXT(buffer_text(&text), "[{\"a\":\"first\"},{\"b\":2},{\"c\":3},{\"d\":4}]");
}

TEST(a_file_is_read_up_to_the_limit)
{
    struct error error;
    const char *folder = scratch_folder();
    const char *content = repeated(repeated("x", KIB), FILE_SIZE_MAX / KIB);
    ck_assert_uint_eq(file_read(write_file(folder, "a", content), &error)->content.length,
                      FILE_SIZE_MAX);
    ck_assert(!file_read(write_file(folder, "a", text_format("%sx", content)), &error));
    ASSERT_TEXT(error.text, text_format("%s/a: larger than the limit of 4 MiB", folder));
    ck_assert(!file_read(folder, &error));
    ASSERT_TEXT(error.text, text_format("%s: Is a directory", folder));
}
