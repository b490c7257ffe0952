#include "engine/patch.h"

#include "base/arena.h"
#include "base/text.h"
#include "codec/json.h"

static const struct place *place_new(const struct place *parent, const char *key, size_t index)
{
    struct place *place = ARENA_NEW(struct place);
    *place = (struct place){parent, key, index};
    return place;
}

const struct place *place_member(const struct place *map, const char *key)
{
    return place_new(map, key, 0);
}

const struct place *place_item(const struct place *list, size_t index)
{
    return place_new(list, NULL, index);
}

static json_t *child_of(const json_t *parent, const struct place *place)
{
    return place->key ? member(parent, place->key) : json_array_get(parent, place->index);
}

json_t *place_find(const struct place *place)
{
    return place->parent ? child_of(place_find(place->parent), place) : place->json;
}

/* A place that exists. */
struct site {
    json_t *json;
    const char *pointer;
    bool is_room;
};

#define AT_END SIZE_MAX

static const char *pointer_below(const char *parent, const struct place *place)
{
    if (!place->pointer)
        ((struct place *)place)->pointer =
            place->key               ? json_pointer_to(parent, place->key)
            : place->index == AT_END ? json_pointer_to(parent, "-")
            : place->index < 10 ? json_pointer_to(parent, (char[]){(char)('0' + place->index), 0})
                                : text_format("%s/%zu", parent, place->index);
    return place->pointer;
}

static struct change *log_change(struct patch *patch, struct site parent, const struct place *place,
                                 json_t *value)
{
    struct change *change = ARENA_NEW(struct change);
    *change = (struct change){place, pointer_below(parent.pointer, place), value,
                              .cause = patch->cause, .is_operation = !parent.is_room};
    list_add(&patch->changes, change);
    return change;
}

static struct site reach(struct patch *patch, const struct place *place, bool is_list)
{
    if (!place->parent)
        return (struct site){place->json, place->key, false};
    struct site parent = reach(patch, place->parent, !place->key);
    json_t *json = child_of(parent.json, place);
    if (json) {
        const char *pointer = pointer_below(parent.pointer, place);
        return (struct site){json, pointer, parent.is_room || map_get(&patch->rooms, pointer)};
    }
    json = is_list ? json_array() : json_object();
    if (place->key)
        json_object_set_nocheck(parent.json, place->key, json);
    else
        json_array_append(parent.json, json);
    struct change *change = log_change(patch, parent, place, json);
    change->makes_room = true;
    if (!parent.is_room)
        set_add(&patch->rooms, change->pointer);
    return (struct site){json, change->pointer, true};
}

void patch_set(struct patch *patch, const struct place *map, const char *key, json_t *value)
{
    struct site site = reach(patch, map, false);
    log_change(patch, site, place_member(map, key), value)->before =
        json_incref(json_whole(member(site.json, key)));
    json_object_set_nocheck(site.json, key, value);
}

void patch_insert(struct patch *patch, const struct place *list, size_t index, json_t *value)
{
    struct site site = reach(patch, list, true);
    json_array_insert(site.json, index == AT_END ? json_array_size(site.json) : index, value);
    log_change(patch, site, place_item(list, index), value);
}

void patch_append(struct patch *patch, const struct place *list, json_t *value)
{
    patch_insert(patch, list, AT_END, value);
}

void patch_remove_at(struct patch *patch, const struct place *place)
{
    struct site site = reach(patch, place->parent, !place->key);
    log_change(patch, site, place, NULL)->before =
        json_incref(json_whole(child_of(site.json, place)));
    if (place->key)
        json_object_del(site.json, place->key);
    else
        json_array_remove(site.json, place->index);
}

bool patch_remove(struct patch *patch, const struct place *map, const char *key)
{
    bool exists = member_exists(place_find(map), key);
    if (exists)
        patch_remove_at(patch, place_member(map, key));
    return exists;
}

bool patch_set_text(struct patch *patch, const struct place *map, const char *key, const char *text)
{
    const char *now = json_string_value(member(place_find(map), key));
    bool differs = !now || !text_is(now, text);
    if (differs)
        patch_set(patch, map, key, json_string(text));
    return differs;
}

void patch_fill(struct patch *patch, const struct place *map, json_t *members)
{
    MEMBER_EACH (key, value, members)
        if (!member_exists(place_find(map), key))
            patch_set(patch, map, key, value);
}

json_t *patch_to_json(const struct patch *patch)
{
    json_t *operations = json_array();
    LIST_EACH (const struct change, change, &patch->changes)
        if (change->is_operation)
            json_array_append_new(operations,
                                  json_pack("{sssssO*}", "op", change->value ? "add" : "remove",
                                            "path", change->pointer, "value", change->value));
    return operations;
}
