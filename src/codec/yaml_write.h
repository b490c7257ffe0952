/* Writes JSON values as YAML that kubectl reads back unchanged, and that is safe on a terminal. */
#pragma once

#include <jansson.h>

/* In block style, ending with a line break, with no document markers. */
const char *yaml_block(const json_t *value);

/* In flow style, on one line, with no line break. */
const char *yaml_line(const json_t *value);
