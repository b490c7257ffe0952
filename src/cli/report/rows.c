#include "cli/report/rows.h"

#include <stdio.h>

#include "base/json_text.h"

struct rows rows_begin(const char *lead, const char *key)
{
    printf("%s\"%s\": [\n", lead, key);
    return (struct rows){0, arena_mark()};
}

void rows_add(struct rows *rows, const json_t *row)
{
    printf("%c%s\n", rows->count++ ? ',' : ' ', json_to_line(row));
    arena_rewind(rows->mark);
}
