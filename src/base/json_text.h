/* Between text and JSON values. */
#pragma once

#include "base/text.h"

void member_set_text(json_t *object, const char *key, const char *text);
json_t *texts_to_json(const struct list *texts);

/* The number as kubectl passes it on, which writes 1.0 as 1. */
json_t *number_to_json(double number);

/* Values that never change, each with its text. Zero is empty. */
struct json_constants {
    struct list entries;
};

/* Adds a map, or the maps of a list. Sort once all are added. */
void json_constants_add(struct json_constants *constants, const json_t *json);
void json_constants_sort(struct json_constants *constants);

/* On one line, in ASCII alone, so that it is safe in a log or on a terminal. It is what jansson
 * would write but for DEL, in a tenth of the time: json_dumps hashes each value to find circles. */
const char *json_to_line(const json_t *json);

/* The same. `constants`, which may be NULL, spares it writing those values again. */
void buffer_add_json(struct buffer *buffer, const json_t *json,
                     const struct json_constants *constants);

/* The same for a string, with its quotes. A byte that is not UTF-8 is shown as text_escape does. */
void buffer_add_json_text(struct buffer *buffer, const char *text);
