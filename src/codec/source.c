#include "codec/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

#define READ_AHEAD (128 * KIB)

/* The buffer is not the arena's, which is rewound after each document. */
static void refill(struct source *source, size_t wanted)
{
    if (source->left)
        source->next = memmove(source->buffer, source->next, source->left);
    if (wanted > source->capacity) {
        if (wanted > arena_running()->limit)
            arena_abandon(ARENA_OVER_LIMIT);
        char *buffer = realloc(source->buffer, wanted + READ_AHEAD);
        if (!buffer)
            arena_abandon(ARENA_BUSY);
        source->buffer = buffer;
        source->capacity = wanted + READ_AHEAD;
    }
    source->next = source->buffer;
    source->left +=
        fread(source->buffer + source->left, 1, source->capacity - source->left, source->file);
    if (ferror(source->file))
        source->fault = strerror(errno);
}

int source_peek(struct source *source, size_t ahead)
{
    if (ahead >= source->left && !source->fault && !feof(source->file))
        refill(source, ahead + 1);
    return ahead < source->left ? (unsigned char)source->next[ahead] : EOF;
}

void source_skip(struct source *source, size_t count)
{
    const char *at = source->next;
    source->next += count;
    source->left -= count;
    for (; (at = memchr(at, '\n', (size_t)(source->next - at))); at++)
        source->line++;
}

void source_skip_mark(struct source *source)
{
    if (source_peek(source, 2) != EOF && memcmp(source->next, "\xef\xbb\xbf", 3) == 0)
        source_skip(source, 3);
}

void source_close(struct source *source)
{
    free(source->buffer);
}
