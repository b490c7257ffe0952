#include <unistd.h>

#include "fixtures.h"
#include "webhook/file_watch.h"

struct bench {
    const char *folder;
    struct file_watch watch;
    struct error error;
};

static const void *make_text(const struct list *files, struct error *error)
{
    const char *text = buffer_text(&((const struct file *)list_at(files, 0))->content);
    if (text_is(text, "huge"))
        arena_alloc(2 * MIB);
    return !text_starts(text, "bad") || error_set(error, "it is %s", text) ? text : NULL;
}

static struct bench *start(void)
{
    struct bench *bench = ARENA_NEW(struct bench);
    *bench = (struct bench){scratch_folder(), {{0}, MIB, file_read, make_text}};
    list_add(&bench->watch.names, write_file(bench->folder, "file", "first"));
    ck_assert(file_watch_start(&bench->watch, &bench->error));
    return bench;
}

/* Writes the file unless `content` is NULL, and looks. Gives a letter for each look: unchanged,
 * reloaded, failed or restored, as `.`, `R`, `F` or `B`. */
static const char *looks_after(struct bench *bench, const char *content, size_t count)
{
    char *letters = arena_alloc(count + 1);
    if (content)
        write_file(bench->folder, "file", content);
    for (size_t i = 0; i < count; i++)
        letters[i] = ".RFB"[file_watch_look(&bench->watch, false, &bench->error)];
    return letters;
}

TEST(a_change_is_taken_once_two_looks_agree)
{
    struct bench *bench = start();
    ASSERT_TEXT(looks_after(bench, "first", 2), "..");
    ASSERT_TEXT(looks_after(bench, "sec", 1), ".");
    ASSERT_TEXT(looks_after(bench, "second", 3), ".R.");
    ASSERT_TEXT(bench->watch.current->value, "second");
    write_file(bench->folder, "file", "third");
    ck_assert(file_watch_look(&bench->watch, true, &bench->error) == FILES_RELOADED);
    file_watch_stop(&bench->watch);
}

TEST(each_bad_content_fails_once_and_the_good_one_stays)
{
    struct bench *bench = start();
    ASSERT_TEXT(looks_after(bench, "bad", 4), ".F..");
    ASSERT_TEXT(looks_after(bench, "bad again", 3), ".F.");
    ASSERT_TEXT(bench->error.text, "it is bad again");
    ASSERT_TEXT(looks_after(bench, "huge", 3), ".F.");
    ASSERT_HOLDS(bench->error.text, "memory limit of 1 MiB");
    ck_assert(unlink(list_at(&bench->watch.names, 0)) == 0);
    ASSERT_TEXT(looks_after(bench, NULL, 3), ".F.");
    ASSERT_TEXT(bench->watch.current->value, "first");
    ASSERT_TEXT(looks_after(bench, "first", 2), "B.");
    file_watch_stop(&bench->watch);
}

TEST(a_version_in_use_outlives_its_replacement)
{
    struct bench *bench = start();
    struct snapshot *held = file_watch_acquire(&bench->watch);
    ASSERT_TEXT(looks_after(bench, "second", 2), ".R");
    file_watch_stop(&bench->watch);
    ASSERT_TEXT(held->value, "first");
    snapshot_release(held);
}

TEST(a_pipe_is_read_only_once)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && write(ends[1], "piped", 5) == 5 && close(ends[1]) == 0);
    struct bench bench = {.watch = {{0}, MIB, file_read, make_text}};
    list_add(&bench.watch.names, text_format("/proc/self/fd/%d", ends[0]));
    ck_assert(file_watch_start(&bench.watch, &bench.error));
    ASSERT_TEXT(looks_after(&bench, NULL, 3), "...");
    ASSERT_TEXT(bench.watch.current->value, "piped");
    file_watch_stop(&bench.watch);
}
