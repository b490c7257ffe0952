/* A file's bytes as UTF-8 without byte order marks, a piece at a time, with line numbers. */
#ifndef GPUGATE_CLI_INPUT_SOURCE_H
#define GPUGATE_CLI_INPUT_SOURCE_H

#include <iconv.h>
#include <stdio.h>

#include "base/arena.h"

#define SOURCE_BUFFER_SIZE (32 * KIB)

struct source {
    const char *name;
    size_t line;       /* of the next byte */
    const char *fault; /* why the text ended early, or NULL */

    FILE *file;
    bool converts;
    iconv_t converter;
    char raw[SOURCE_BUFFER_SIZE]; /* UTF-16 that waits to be converted */
    size_t raw_length;
    char bytes[SOURCE_BUFFER_SIZE];
    size_t at;
    size_t length;
};

/* Closing leaves `file` open. */
void source_open(struct source *source, const char *name, FILE *file);
void source_close(struct source *source);

/* The byte that lies `ahead` of the next, or EOF; also EOF past a thousand bytes ahead. */
int source_peek(struct source *source, size_t ahead);
int source_next(struct source *source);

/* Returns how many bytes it gave; 0 at the end. */
size_t source_read(struct source *source, char *bytes, size_t size);

#endif
