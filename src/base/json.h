/* Shorthands over jansson. As in Kubernetes, null reads as absent; so does any member of NULL. */
#ifndef GPUGATE_BASE_JSON_H
#define GPUGATE_BASE_JSON_H

#include <jansson.h>
#include <stdbool.h>

#include "base/list.h"

/* Lists and maps may nest this deep in any input. A pod's managedFields need about 20. */
#define NESTING_MAX 100

json_t *member(const json_t *object, const char *key);

/* "" when absent. */
const char *member_text(const json_t *object, const char *key);
bool member_true(const json_t *object, const char *key);

/* Declares `json_t *item` and its index, `item_at`. `break` does not leave it: use a function. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define JSON_EACH(item, array)                                                                  \
    for (size_t item##_at = 0, item##_count = json_array_size(array); item##_at < item##_count; \
         item##_at++)                                                                           \
        for (json_t *item = json_array_get(array, item##_at); item; item = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

void member_set_text(json_t *object, const char *key, const char *text);
json_t *texts_to_json(const struct list *texts);

/* The number as kubectl passes it on, which writes 1.0 as 1. */
json_t *number_to_json(double number);

/* Lets threads put the value into their own without writing to it. Returns it; accepts NULL. */
json_t *json_share(json_t *json);

/* On one line, in ASCII alone, so that it is safe in a log or on a terminal. */
const char *json_to_line(const json_t *json);

#endif
