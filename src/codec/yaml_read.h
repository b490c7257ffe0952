/* Reads YAML into nodes, with anchors, aliases and merge keys resolved. libyaml takes UTF-8, and
 * UTF-16 that has a byte order mark. */
#pragma once

#include "codec/node.h"
#include "codec/source.h"

/* Aliases may add this many nodes to a document, plus this many for each node that is written. */
#define YAML_ALIAS_ALLOWANCE 100000
#define YAML_ALIAS_RATIO 50

/* Reads gpugate's own files whole: adds each document that is not empty to `documents`.
 * A key that is given twice is an error, and a map's own keys win over merged ones. */
bool yaml_read_all(const char *file, const char *bytes, size_t length, struct list *documents,
                   struct error *error);

/* Reads manifests as kubectl does, a piece at a time: the later of two keys wins, merged or not. */
bool yaml_read_stream(struct source *source, const struct document_sink *sink, struct error *error);
