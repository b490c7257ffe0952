/* A file that is read a piece at a time, and what its documents are handed to. A List's items are
 * handed over one by one, so that a dump of a whole cluster never has to fit in memory. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

/* Set the first three; `line` starts at 1. */
struct source {
    const char *name;
    FILE *file;
    size_t line;       /* of the next byte */
    bool cuts_depth;   /* JSON that is nested too deep reads as null, and is no error */
    const char *fault; /* why the text ended early, or NULL */

    const char *next;
    size_t left; /* bytes at `next` */
    char *buffer;
    size_t capacity;
};

/* What these are given, and whatever they allocate, may be released once they return. */
struct document_sink {
    void *context;

    /* For each entry of a top-level `items`, which the document then lacks. The list's version and
     * kind are "" unless they came before its items. */
    void (*take_item)(void *context, json_t *item, size_t line, const char *api_version,
                      const char *kind);
    void (*take_document)(void *context, json_t *document, size_t line);

    /* For a YAML document or item that JSON cannot hold. Reading goes on. */
    void (*take_error)(void *context, const struct error *error);
};

/* Leaves `file` open. */
void source_close(struct source *source);

/* The byte that lies `ahead` of the next, or EOF. All up to it are then at `next`. */
int source_peek(struct source *source, size_t ahead);
void source_skip(struct source *source, size_t count);

/* Skips a UTF-8 byte order mark, which `cat` of files from Windows leaves before any document.
 * libyaml takes only the first. */
void source_skip_mark(struct source *source);
