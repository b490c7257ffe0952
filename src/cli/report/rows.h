/* A JSON object of lists, printed a row at a time: the whole as JSON values would take many times
 * the memory of what it describes. */
#pragma once

#include <jansson.h>

#include "base/arena.h"

struct rows {
    size_t count;
    struct arena_mark mark;
};

/* `lead` is "{" before the first list, and "], " before another. */
struct rows rows_begin(const char *lead, const char *key);

/* Releases all that was allocated since rows_begin. */
void rows_add(struct rows *rows, const json_t *row);
