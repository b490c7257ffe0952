#include "engine/patch.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "codec/json.h"

static const char *pointer_to(const char *parent, const char *key)
{
    char *pointer = arena_alloc(strlen(parent) + 2 * strlen(key) + 2);
    char *out = stpcpy(pointer, parent);
    *out++ = '/';
    for (; *key; key++) {
        if (*key == '~' || *key == '/')
            out = stpcpy(out, *key == '~' ? "~0" : "~1");
        else
            *out++ = *key;
    }
    return pointer;
}

static void record(struct patch *patch, const char *pointer, const json_t *before, json_t *value)
{
    struct change *change = ARENA_NEW(struct change);
    *change = (struct change){patch->cause, before};
    json_t *operation = json_object();
    member_set_text(operation, "op", value ? "add" : "remove");
    member_set_text(operation, "path", pointer);
    if (value)
        json_object_set_nocheck(operation, "value", value);
    if (!patch->operations)
        patch->operations = json_array();
    json_array_append_new(patch->operations, operation);
    list_add(&patch->changes, change);
}

struct place place_member(struct place map, const char *key)
{
    return (struct place){member(map.json, key), pointer_to(map.pointer, key)};
}

struct place place_item(struct place list, size_t index)
{
    return (struct place){json_array_get(list.json, index),
                          text_format("%s/%zu", list.pointer, index)};
}

static struct place ensure(struct patch *patch, struct place map, const char *key,
                           json_t *(*make_empty)(void))
{
    struct place place = place_member(map, key);
    if (!place.json) {
        place.json = make_empty();
        json_object_set_new_nocheck(map.json, key, place.json);
        record(patch, place.pointer, NULL, make_empty());
    }
    return place;
}

struct place patch_map(struct patch *patch, struct place map, const char *key)
{
    return ensure(patch, map, key, json_object);
}

struct place patch_list(struct patch *patch, struct place map, const char *key)
{
    return ensure(patch, map, key, json_array);
}

void patch_set(struct patch *patch, struct place map, const char *key, json_t *value)
{
    record(patch, pointer_to(map.pointer, key), json_incref(member(map.json, key)), value);
    json_object_set_nocheck(map.json, key, value);
}

void patch_insert(struct patch *patch, struct place list, size_t index, json_t *value)
{
    json_array_insert(list.json, index, value);
    record(patch, place_item(list, index).pointer, NULL, value);
}

void patch_append(struct patch *patch, struct place list, json_t *value)
{
    json_array_append(list.json, value);
    record(patch, pointer_to(list.pointer, "-"), NULL, value);
}

void patch_set_text(struct patch *patch, struct place map, const char *key, const char *text)
{
    if (!member(map.json, key) || !text_is(member_text(map.json, key), text))
        patch_set(patch, map, key, json_string(text));
}

void patch_remove(struct patch *patch, struct place map, const char *key)
{
    const json_t *before = json_incref(json_object_get(map.json, key));
    if (json_object_del(map.json, key) == 0)
        record(patch, pointer_to(map.pointer, key), before, NULL);
}
