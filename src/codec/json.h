/* Shorthands over jansson. As in Kubernetes, null reads as absent; so does any member of NULL. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/json_text.h"
#include "codec/json_scan.h"

/* A member of a review's maps may be deferred (see json_scan.h), so read members only through
 * this header. The items of a list never are. */
json_t *member(const json_t *object, const char *key);

/* True for null too. */
bool member_exists(const json_t *object, const char *key);

/* "" when absent. */
const char *member_text(const json_t *object, const char *key);
bool member_true(const json_t *object, const char *key);

/* Declares `json_t *item` and its index, `item_at`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define JSON_EACH(item, array)                                                \
    for (size_t item##_at = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (json_t *item##_list = (json_t *)(array), *item;                  \
             (item = json_array_get(item##_list, item##_at)); item##_at++)

/* Declares `const char *key` and `json_t *value`, which may be JSON's null. */
#define MEMBER_EACH(key, value, object)                                        \
    for (json_t *value##_map = (json_t *)(object), *value = NULL; value##_map; \
         value##_map = NULL, (void)value)                                      \
        for (const char *key = NULL; (value = member_after(value##_map, &key));)

/* Declares `const char *key`, and parses nothing that is deferred. */
#define KEY_EACH(key, object)                                                   \
    for (const char *key = json_object_iter_key(json_object_iter(object)); key; \
         key = json_object_iter_key(json_object_iter_next(object, json_object_key_to_iter(key))))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Moves `*key` to the next member, from NULL to the first, and returns its value or NULL. */
json_t *member_after(json_t *object, const char **key);

/* Parses all that is deferred below `json`, for jansson to copy or print. Returns it. */
json_t *json_whole(const json_t *json);

/* As json_equal, but it parses no more of what is deferred than it must. */
bool json_same(const json_t *a, const json_t *b);

/* Whether an item of `list`, which may be NULL, equals `value`. */
bool json_holds(const json_t *list, const json_t *value);
bool json_holds_text(const json_t *list, const char *text);

/* The JSON Pointer to a member of the map at the pointer `parent`. */
const char *json_pointer_to(const char *parent, const char *key);

/* Lets threads put the value into their own without writing to it. Returns it; accepts NULL. */
json_t *json_share(json_t *json);
