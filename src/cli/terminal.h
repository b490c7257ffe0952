/* Colour and progress, both only for a person at a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum colour { COLOUR_DIM = 2, COLOUR_RED = 31, COLOUR_GREEN = 32, COLOUR_YELLOW = 33 };

/* Whether standard output is a terminal that shows colour, and NO_COLOR is not set. */
bool terminal_has_colour(void);
const char *terminal_paint(bool has_colour, enum colour colour, const char *text);

/* ", 3 exempt" in a summary line, or nothing for none. */
void terminal_print_count(size_t count, const char *what);

/* A count of objects on standard error, once the input has taken a moment. */
struct progress {
    bool enabled;
    bool shares_screen; /* with standard output */
    bool shown;
    size_t count;
    double due;
};

struct progress progress_start(void);
void progress_count(struct progress *progress);

/* Call before writing to standard error, and at the end. */
void progress_clear(struct progress *progress);

/* Call before writing to standard output. */
void progress_make_way(struct progress *progress);
