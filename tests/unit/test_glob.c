#include <fnmatch.h>

#include "base/glob.h"
#include "harness.h"

/* Every text of up to `longest` letters. */
static struct list all_words(const char *alphabet, size_t longest)
{
    struct list words = {0};
    list_add(&words, "");
    LIST_EACH (const char, word, &words)
        for (const char *letter = alphabet; *letter && strlen(word) < longest; letter++)
            list_add(&words, text_format("%s%c", word, *letter));
    return words;
}

TEST(matching_agrees_with_fnmatch)
{
    struct list patterns = all_words("ab*", 5);
    struct list texts = all_words("ab", 6);
    LIST_EACH (const char, pattern, &patterns)
        LIST_EACH (const char, text, &texts)
            if (glob_match(pattern, text) != (fnmatch(pattern, text, 0) == 0))
                ck_abort_msg("%s against %s", pattern, text);
}

TEST(only_the_star_is_special)
{
    ck_assert(!glob_match("a?", "ab") && !glob_match("[a]", "a") && !glob_match("\\a", "a"));
    ck_assert(glob_match("nvcr.io/*", "nvcr.io/nvidia/cuda:12"));
}

static bool share_a_text(const char *a, const char *b, const struct list *texts)
{
    LIST_EACH (const char, text, texts)
        if (glob_match(a, text) && glob_match(b, text))
            return true;
    return false;
}

TEST(patterns_overlap_when_some_text_matches_both)
{
    struct list patterns = all_words("ab*", 3);
    struct list texts = all_words("ab", 5);
    LIST_EACH (const char, a, &patterns)
        LIST_EACH (const char, b, &patterns)
            if (glob_overlap(a, b) != share_a_text(a, b, &texts))
                ck_abort_msg("%s and %s", a, b);
}

TEST(paths_are_cleaned)
{
    static const char *const rows[][2] = {
        {"", "."},
        {"/", "/"},
        {"//dev//nvmap/", "/dev/nvmap"},
        {"/dev/./x", "/dev/x"},
        {"/dev/../etc", "/etc"},
        {"/../..", "/"},
        {"/a/b/../../..", "/"},
        {"a/..", "."},
        {"../../a/../b", "../../b"},
        {"a/../..", ".."},
        {"/a/...", "/a/..."},
        {"/a/..b", "/a/..b"},
    };
    EACH_ROW (rows)
        ASSERT_TEXT(path_clean((*row)[0]), (*row)[1]);
}

TEST(a_path_covers_itself_and_whole_segments_below)
{
    static const struct {
        const char *pattern, *path;
        bool covers;
    } rows[] = {
        {"/data", "/data", true},      {"/data", "/data/x/y", true},
        {"/data", "/database", false}, {"/data/x", "/data", false},
        {"/", "/etc", true},           {"/*", "/", false},
        {"/", "etc", false},           {"/dev/nv*", "/dev/nvmap/x", true},
        {"/a/*/c", "/a/b/c", true},    {"/a/*/c", "/a/b/b/c", false},
    };
    EACH_ROW (rows)
        ck_assert_msg(path_covers(row->pattern, row->path) == row->covers, "%s over %s",
                      row->pattern, row->path);
}

TEST(a_piece_between_stars_is_not_looked_for_in_overlong_text)
{
    const char *filler = text_format("%*s", GLOB_SEARCH_MAX, "");
    ck_assert(glob_match("a*b*c", text_format("a%sbc", filler + 2)));
    ck_assert(!glob_match("a*b*c", text_format("a%sbc", filler)));
    ck_assert(glob_match("a*c", text_format("a%sbc", filler)));
}
