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

void *map_get(const struct map *map, const char *key)
{
    const json_t *position = json_object_get(map->positions, key);
    return position ? list_at(&map->values, (size_t)json_integer_value(position)) : NULL;
}

bool map_add(struct map *map, const char *key, const void *value)
{
    if (json_object_get(map->positions, key))
        return false;
    if (!map->positions)
        map->positions = json_object();
    json_object_set_new_nocheck(map->positions, key, json_integer((json_int_t)map->values.count));
    list_add(&map->values, value);
    return true;
}

void map_put(struct map *map, const char *key, const void *value)
{
    if (!map_add(map, key, value))
        map->values.items[json_integer_value(json_object_get(map->positions, key))] = value;
}

bool set_add(struct map *set, const char *key)
{
    return map_add(set, key, key);
}

const char *set_keep(struct map *set, const char *key)
{
    /* The index has made a copy already. */
    if (set_add(set, key))
        map_put(set, key, json_object_iter_key(json_object_iter_at(set->positions, key)));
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
    json_object_foreach (map->positions, key, position)
        list_add(&keys, key);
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
