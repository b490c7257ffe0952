#include "base/list.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

void list_add(struct list *list, const void *item)
{
    if (list->count == list->capacity) {
        size_t capacity = list->capacity ? 2 * list->capacity : 4;
        const void **items = arena_alloc(capacity * sizeof *items);
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
}

struct list list_of(const char *const *texts)
{
    struct list list = {0};
    for (; *texts; texts++)
        list_add(&list, *texts);
    return list;
}

/* Most maps are this small. A hash table takes several times their memory, and longer to ask. */
#define FEW_KEYS 8

/* values.count if it is absent. */
static size_t position_of(const struct map *map, const char *key)
{
    size_t count = map->values.count, at = 0;
    if (!key)
        return count;
    if (count > FEW_KEYS) {
        const json_t *position = json_object_get(map->index, key);
        return position ? (size_t)json_integer_value(position) : count;
    }
    for (char *const *keys = map->index; at < count; at++)
        if (*keys[at] == *key && strcmp(keys[at], key) == 0)
            break;
    return at;
}

static char *copy_key(const char *key)
{
    size_t size = strlen(key) + 1;
    return memcpy(arena_alloc(size), key, size);
}

/* The index changes only once nothing more can run out of memory. */
static void append(struct map *map, const char *key, const void *value)
{
    size_t count = map->values.count;
    char **few = count ? map->index : arena_alloc(FEW_KEYS * sizeof *few);
    void *index = count == FEW_KEYS ? json_object() : (void *)few;
    if (count < FEW_KEYS)
        few[count] = copy_key(key);
    for (size_t at = 0; count == FEW_KEYS && at < count; at++)
        json_object_set_new_nocheck(index, few[at], json_integer((json_int_t)at));
    if (count >= FEW_KEYS)
        json_object_set_new_nocheck(index, key, json_integer((json_int_t)count));
    list_add(&map->values, value);
    map->index = index;
}

void *map_get(const struct map *map, const char *key)
{
    return list_at(&map->values, position_of(map, key));
}

bool map_add(struct map *map, const char *key, const void *value)
{
    bool is_new = position_of(map, key) == map->values.count;
    if (is_new)
        append(map, key, value);
    return is_new;
}

void map_put(struct map *map, const char *key, const void *value)
{
    size_t at = position_of(map, key);
    if (at < map->values.count)
        map->values.items[at] = value;
    else
        append(map, key, value);
}

bool set_add(struct map *set, const char *key)
{
    return map_add(set, key, key);
}

const char *set_keep(struct map *set, const char *key)
{
    size_t at = set->values.count;
    if (set_add(set, key))
        set->values.items[at] = at < FEW_KEYS
                                    ? ((char **)set->index)[at]
                                    : json_object_iter_key(json_object_iter_at(set->index, key));
    return map_get(set, key);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct list map_sorted_keys(const struct map *map)
{
    struct list keys = {0};
    const char *key;
    json_t *position;
    bool is_hashed = map->values.count > FEW_KEYS;
    json_t *hashed = is_hashed ? map->index : NULL;
    json_object_foreach (hashed, key, position)
        list_add(&keys, key);
    for (size_t at = 0; !is_hashed && at < map->values.count; at++)
        list_add(&keys, ((char **)map->index)[at]);
    if (keys.count)
        qsort((void *)keys.items, keys.count, sizeof *keys.items, by_text);
    return keys;
}

struct list *map_list(struct map *map, const char *key)
{
    struct list *list = map_get(map, key);
    if (!list) {
        list = ARENA_NEW(struct list);
        map_put(map, key, list);
    }
    return list;
}
