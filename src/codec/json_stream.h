/* Reads JSON from a file, as kubectl does. Errors start with the file and line. */
#pragma once

#include "codec/source.h"

json_t *json_read_value(struct source *source, struct error *error);

/* Reads maps for as long as one comes next, and leaves the rest, which may be YAML. libyaml alone
 * would reject some JSON: surrogate pairs, long keys, maps one after another. */
bool json_read_stream(struct source *source, const struct document_sink *sink, struct error *error);
