#include "admission/prune.h"
#include "fixtures.h"

static const struct field inner[] = {FIELD("x", UNREAD), {0}};
static const struct field outer[] = {FIELD("x", UNREAD), FIELD_OF("in", OBJECTS, inner), {0}};

/* With ' for ", both ways. NULL if it is not JSON. No byte follows the input. */
static const char *prune_text(const char *text)
{
    size_t length = strlen(text);
    char *bytes = arena_alloc(length);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    struct pruned pruned = prune(bytes, length, outer, NESTING_MAX);
    char *left = text_copy(bytes, pruned.length);
    for (char *quote = left; (quote = strchr(quote, '"'));)
        *quote = '\'';
    return pruned.is_json ? left : NULL;
}

TEST(unread_members_are_cut_with_their_commas)
{
    static const char *const rows[][2] = {
        {"{'x':1}", "{}"},
        {"{'x':1,'a':2}", "{'a':2}"},
        {"{'a':1,'x':{'b':['}']}}", "{'a':1}"},
        {"{'x':1,'x':2,'a':3,'x':4,'x':5,'b':6,'x':7}", "{'a':3,'b':6}"},
        {"{ 'a' : 1 , 'x' : 2 }", "{ 'a' : 1 }"},
        {"{'in':[{'x':1},{'a':1,'x':2}]}", "{'in':[{},{'a':1}]}"},
        {"{'a\\u0000':'\\u0000\\\\u0000'}", "{'a\\uFDD0':'\\uFDD0\\\\u0000'}"},
    };
    EACH_ROW (rows)
        ASSERT_TEXT(prune_text((*row)[0]), (*row)[1]);
}

TEST(strings_and_look_alike_keys_do_not_steer_it)
{
    static const char *const rows[] = {
        "{'a':'\\',\\'x\\':1,\\''}",
        "{'a\\\\':'x','b':1}",
        "{'X':1,'xx':2,'':3,'x ':4}",
        "{'\\u0078':1}",
        "{'a':{'x':1}}",
        "{'a':{'in':[{'x':1}]}}",
        "{'\\u0069n':[{'x':1}]}",
    };
    EACH_ROW (rows)
        ASSERT_TEXT(prune_text(*row), *row);
}

TEST(bad_json_is_found_even_in_what_is_cut)
{
    static const char *const values[] = {
        "",      "01",        "1.",    "1e",     "-",          "+1",    "tru",
        "nul",   "[1,]",      "[1 2]", "{'a'}",  "{'a':1,}",   "{a:1}", "[}",
        "'\\x'", "'\\u12g4'", "'\n'",  "'\xff'", "'\xc0\x80'", "1,",    "1}",
    };
    EACH_ROW (values)
        ck_assert_msg(!prune_text(text_format("{'x':%s}", *row)), "%s", *row);
}

TEST(no_prefix_of_a_document_is_json)
{
    const char *whole = "{'x':[-1.5e+3,true,false,null],'a':'\\u00e9\\n\xf0\x9f\x98\x80'}";
    ck_assert(prune_text(whole) != NULL);
    for (size_t length = 0; length < strlen(whole); length++)
        ck_assert_msg(!prune_text(text_copy(whole, length)), "%zu bytes", length);
}

static struct pruned prune_nested(size_t depth)
{
    char *text = (char *)text_format("%s\"]\"%s", repeated("[", depth), repeated("]", depth));
    return prune(text, strlen(text), NULL, NESTING_MAX);
}

TEST(nesting_past_the_limit_takes_no_stack)
{
    ck_assert(!prune_nested(NESTING_MAX).too_deep && prune_nested(NESTING_MAX + 1).too_deep);
    struct pruned pruned = prune_nested(200000);
    ck_assert(pruned.is_json && pruned.too_deep);
}
