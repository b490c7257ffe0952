/* Shorthands over jansson. As in Kubernetes, null reads as absent; so does any member of NULL. */
#ifndef GPUGATE_CODEC_JSON_H
#define GPUGATE_CODEC_JSON_H

#include <jansson.h>
#include <stdbool.h>

#include "base/json_text.h"

/* Lists and maps may nest this deep in any input. A pod's managedFields need about 20. */
#define NESTING_MAX 100

json_t *member(const json_t *object, const char *key);

/* "" when absent. */
const char *member_text(const json_t *object, const char *key);
bool member_true(const json_t *object, const char *key);

/* Declares `json_t *item` and its index, `item_at`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define JSON_EACH(item, array)                                                \
    for (size_t item##_at = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (json_t *item##_list = (json_t *)(array), *item;                  \
             (item = json_array_get(item##_list, item##_at)); item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The number as kubectl passes it on, which writes 1.0 as 1. */
json_t *number_to_json(double number);

/* Lets threads put the value into their own without writing to it. Returns it; accepts NULL. */
json_t *json_share(json_t *json);

#endif
