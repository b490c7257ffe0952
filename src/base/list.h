/* A list of pointers and a map from text to pointers, in the running arena. Zero is empty. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

struct list {
    const void **items; /* never NULL pointers */
    size_t count;
    size_t capacity;
};

void list_add(struct list *list, const void *item);

/* From an array that ends with NULL. */
struct list list_of(const char *const *texts);

/* NULL past the end. The item is as constant as it was when added. */
static inline void *list_at(const struct list *list, size_t index)
{
    return index < list->count ? (void *)list->items[index] : NULL;
}

/* Declares `type *item` and its index, `item_at`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LIST_EACH(type, item, list)                                           \
    for (size_t item##_at = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (type * item; (item = list_at(list, item##_at)); item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Keeps the order in which keys were first put. */
struct map {
    void *index; /* while they are few, copies of the keys; then a jansson map to their positions */
    struct list values;
};

void *map_get(const struct map *map, const char *key);
void map_put(struct map *map, const char *key, const void *value);

/* Puts the value only if the key is new, and says whether it was. */
bool map_add(struct map *map, const char *key, const void *value);

/* For a map used as a set of text: `values` then lists the keys. */
bool set_add(struct map *set, const char *key);

/* The same with a copy of the key, for one that may not last. Returns the set's own. */
const char *set_keep(struct map *set, const char *key);

struct list map_sorted_keys(const struct map *map);

/* For a map of lists: the key's list, made empty if it is new. */
struct list *map_list(struct map *map, const char *key);
