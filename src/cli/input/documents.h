/* Splits a source into documents. A List's items are handed over one by one as they are read, so
 * that a dump of a whole cluster never has to fit in memory. */
#ifndef GPUGATE_CLI_INPUT_DOCUMENTS_H
#define GPUGATE_CLI_INPUT_DOCUMENTS_H

#include <jansson.h>

#include "base/error.h"
#include "cli/input/source.h"

/* What these are given, and whatever they allocate, may be released once they return. */
struct document_sink {
    void *context;

    /* For an entry of a top-level `items` that has a kind. Other entries stay in the document. */
    void (*take_item)(void *context, json_t *item, size_t line);
    void (*take_document)(void *context, json_t *document, size_t line);

    /* For a document or item that cannot be used, when those after it can still be read. */
    void (*take_error)(void *context, const struct error *error);
};

/* Reads JSON objects for as long as one comes next, then leaves the rest to the YAML reader.
 * libyaml alone would reject some JSON: surrogate pairs, long keys, objects one after another. */
bool documents_read_json(struct source *source, const struct document_sink *sink,
                         struct error *error);
bool documents_read_yaml(struct source *source, const struct document_sink *sink,
                         struct error *error);

#endif
