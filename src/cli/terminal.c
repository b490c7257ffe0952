#include "cli/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define PROGRESS_DELAY 0.3
#define PROGRESS_INTERVAL 0.1
#define PROGRESS_WIDTH 32

static bool is_smart_terminal(int descriptor)
{
    const char *name = getenv("TERM");
    return isatty(descriptor) && !(name && text_is(name, "dumb"));
}

bool terminal_has_colour(void)
{
    const char *no_colour = getenv("NO_COLOR");
    return is_smart_terminal(STDOUT_FILENO) && !(no_colour && *no_colour);
}

const char *terminal_paint(bool has_colour, enum colour colour, const char *text)
{
    return has_colour ? text_format("\033[%dm%s\033[0m", colour, text) : text;
}

void terminal_print_count(size_t count, const char *what)
{
    if (count)
        printf(", %zu %s", count, what);
}

struct progress progress_start(void)
{
    return (struct progress){.enabled = is_smart_terminal(STDERR_FILENO),
                             .shares_screen = isatty(STDOUT_FILENO),
                             .due = clock_seconds() + PROGRESS_DELAY};
}

void progress_count(struct progress *progress)
{
    progress->count++;
    if (!progress->enabled || clock_seconds() < progress->due)
        return;
    progress->due = clock_seconds() + PROGRESS_INTERVAL;
    progress->shown = true;
    fprintf(stderr, "\r%zu objects read", progress->count);
}

void progress_clear(struct progress *progress)
{
    if (progress->shown)
        fprintf(stderr, "\r%*s\r", PROGRESS_WIDTH, "");
    progress->shown = false;
}

void progress_make_way(struct progress *progress)
{
    if (progress->shares_screen)
        progress_clear(progress);
}
