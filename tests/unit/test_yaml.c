#include "codec/yaml_read.h"
#include "codec/yaml_write.h"
#include "fixtures.h"

static const char *fault_in(const char *yaml)
{
    struct list documents = {0};
    struct error error;
    bool read = yaml_read_all("f", yaml, strlen(yaml), &documents, &error) &&
                node_to_json(list_at(&documents, 0), &error);
    return read ? "" : text_format("%s", error.text);
}

TEST(scalars_are_typed_as_kubectl_types_them)
{
    static const char *const rows[][2] = {
        {"yes", "true"},
        {"Off", "false"},
        {"yEs", "\"yEs\""},
        {"'yes'", "\"yes\""},
        {"~", "null"},
        {"0755", "493"},
        {"0o17", "15"},
        {"0x1F", "31"},
        {"-0b11", "-3"},
        {"1_000", "1000"},
        {"089", "89"},
        {"1e3", "1000"},
        {"1.5", "1.5"},
        {"1.2.3", "\"1.2.3\""},
        {"1:30", "\"1:30\""},
        {"-9223372036854775808", "-9223372036854775808"},
        {"2027-06-30", "\"2027-06-30\""},
        {"!!str 1", "\"1\""},
        {"!!int '1'", "1"},
        {"!!binary aGk=", "\"hi\""},
        {"\"a\\0b\"", "\"a\\uFDD0b\""},
    };
    EACH_ROW (rows)
        ASSERT_TEXT(json_to_line(value_of((*row)[0])), (*row)[1]);
}

TEST(own_keys_win_over_merged_ones_and_earlier_over_later)
{
    json_t *value = value_of("a: &a {x: 1, v: 1}\nb: &b {x: 2, z: 2}\nc: {v: 3, <<: [*a, *b]}");
    ASSERT_VALUE(member(value, "c"), "{x: 1, v: 3, z: 2}");
}

TEST(errors_name_the_line_and_cause)
{
    static const char *const rows[][2] = {
        {"a: 1\nb: [\n", "f:3: invalid YAML"},
        {"a: 1\na: 2", "f:2: key \"a\" is given twice (first on line 1)"},
        {"a: 1\nb: \xff", "f:2: not UTF-8"},
        {"a: &a [*a]", "f:1: alias \"a\" has no finished anchor"},
        {"a: {{ b }}", "f:1: a key must be text"},
        {"<<: 1", "f:1: << takes a map"},
        {"a: !!int x", "f:1: \"x\" does not fit its tag"},
        {"a: !!binary /w==", "f:1: this value is not UTF-8"},
        {"a: .inf", "f:1: .inf is not a number"},
    };
    EACH_ROW (rows)
        ASSERT_HOLDS(fault_in((*row)[0]), (*row)[1]);
}

static const char *nested(size_t depth, const char *core)
{
    return text_format("%s%s%s", repeated("[", depth), core, repeated("]", depth));
}

TEST(nesting_is_limited_even_through_aliases)
{
    ASSERT_TEXT(fault_in(nested(NESTING_MAX, "")), "");
    ASSERT_HOLDS(fault_in(nested(NESTING_MAX + 1, "")), "nested deeper");
    ASSERT_HOLDS(fault_in(text_format("[&a %s, %s]", nested(60, ""), nested(60, "*a"))),
                 "nested deeper");
}

TEST(an_alias_bomb_is_refused)
{
    struct buffer bomb = {0};
    buffer_add(&bomb, "- &a0 x\n");
    for (int level = 1; level < 40; level++)
        buffer_format(&bomb, "- &a%d [*a%d, *a%d]\n", level, level - 1, level - 1);
    ASSERT_HOLDS(fault_in(buffer_text(&bomb)), "aliases make this document");
}

TEST(what_is_written_reads_back)
{
    static const char *const texts[] = {
        "",     " a ",   "yes",  "n",     "~",    "1e3",      "0x1F",         "1_0",
        ".inf", "<<",    "a: b", "a #b",  "- a",  "*a",       "---",          "a\nb\n",
        " a\n", "a\n\n", "\n",   "a\r\n", "\x1b", "\xc2\x85", "\xe2\x80\xa8", TEXT_NUL,
    };
    EACH_ROW (texts) {
        json_t *value = json_pack("{s[sifbn{}]}", *row, *row, 7, 0.1, true);
        ASSERT_VALUE(value, yaml_block(value));
        ASSERT_VALUE(value, yaml_line(value));
    }
}

TEST(text_that_other_readers_would_type_is_quoted)
{
    ASSERT_TEXT(yaml_line(value_of("[2027-06-30, '1:30', =, plain]")),
                "[\"2027-06-30\", \"1:30\", \"=\", plain]");
}
