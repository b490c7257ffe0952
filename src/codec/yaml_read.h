/* Reads YAML into nodes, with anchors, aliases and merge keys resolved. */
#ifndef GPUGATE_CODEC_YAML_READ_H
#define GPUGATE_CODEC_YAML_READ_H

#include "codec/node.h"

/* Aliases may add this many nodes to a document, plus this many for each node that is written. */
#define YAML_ALIAS_ALLOWANCE 100000
#define YAML_ALIAS_RATIO 50

/* Reads gpugate's own files whole: adds each document that is not empty to `documents`.
 * A key that is given twice is an error, and a map's own keys win over merged ones. */
bool yaml_read_all(const char *file, const char *bytes, size_t length, struct list *documents,
                   struct error *error);

/* Reads manifests as kubectl does, a piece at a time: the later of two keys wins, merged or not. */
struct yaml_stream {
    const char *file;
    size_t first_line;
    void *context;

    /* Fills `bytes` and returns how many it gave; 0 at the end. */
    size_t (*read)(void *context, char *bytes, size_t size);

    /* The line of what `read` gave last, for errors of encoding. */
    size_t (*last_line)(void *context);

    /* Is offered each entry of a document's `items` once it is read. If it returns true, the entry
     * is left out of the document. */
    bool (*take_item)(void *context, const struct node *item);
    void (*take_document)(void *context, const struct node *document);
};

/* What a `take_` function is given, and whatever it allocates in the running arena, may be
 * released as soon as it returns. */
bool yaml_read_stream(const struct yaml_stream *stream, struct error *error);

#endif
