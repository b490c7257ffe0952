#include <unistd.h>

#include "cli/input/manifests.h"
#include "fixtures.h"

struct visits {
    char order[32];
};

static void note(struct visits *visits, char step, const char *what)
{
    size_t length = strlen(visits->order);
    snprintf(visits->order + length, sizeof visits->order - length, "%c%s ", step, what);
}

static void survey(void *visits, const struct manifest *manifest)
{
    note(visits, 's', member_text(manifest->object, "kind"));
}

static void take(void *visits, const struct manifest *manifest)
{
    note(visits, 't', member_text(manifest->object, "kind"));
}

static void take_error(void *visits, const struct error *error)
{
    ASSERT_HOLDS(error->text, "no kind");
    note(visits, '!', "");
}

TEST(a_survey_sees_files_and_pipes_before_anything_is_taken)
{
    const char *piped = "{apiVersion: v1, kind: A}\n---\n{}\n";
    int ends[2];
    ck_assert(pipe(ends) == 0 && write(ends[1], piped, strlen(piped)) > 0 && close(ends[1]) == 0);
    struct list paths = {0};
    list_add(&paths, text_format("/dev/fd/%d", ends[0]));
    list_add(&paths, write_file(scratch_folder(), "b.yaml", "{apiVersion: v1, kind: B}"));
    struct visits visits = {0};
    manifests_read(&paths, &(struct manifest_visitor){&visits, take, take_error, survey});
    ASSERT_TEXT(visits.order, "sA sB tA ! tB ");
    close(ends[0]);
}
