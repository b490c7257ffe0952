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

static json_t *find(const struct place *place, bool old)
{
    if (!place->parent)
        return old ? place->old : place->json;
    return child_of(find(place->parent, old), place);
}

static const char *pointer_below(const char *parent, const struct place *place)
{
    return place->key ? json_pointer_to(parent, place->key)
                      : text_format("%s/%zu", parent, place->index);
}

/* A place that exists. */
struct site {
    json_t *json;
    const char *pointer;
    bool is_room;
};

static struct change *record(struct patch *patch, struct site parent, const struct place *place,
                             json_t *value)
{
    struct change *change = ARENA_NEW(struct change);
    *change = (struct change){pointer_below(parent.pointer, place), value, .cause = patch->cause,
                              .is_operation = !parent.is_room};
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
        return (struct site){json, pointer, map_get(&patch->rooms, pointer) != NULL};
    }
    json = is_list ? json_array() : json_object();
    if (place->key)
        json_object_set_nocheck(parent.json, place->key, json);
    else
        json_array_append(parent.json, json);
    struct change *change = record(patch, parent, place, json);
    change->makes_room = true;
    set_add(&patch->rooms, change->pointer);
    return (struct site){json, change->pointer, true};
}

bool patch_set(struct patch *patch, const struct place *map, const char *key, json_t *value)
{
    if (patch->restores && !json_equal(value, member(find(map, true), key)))
        return false;
    struct site site = reach(patch, map, false);
    record(patch, site, &(struct place){map, key}, value)->before =
        json_incref(member(site.json, key));
    json_object_set_nocheck(site.json, key, value);
    return true;
}

static bool insert(struct patch *patch, const struct place *at, json_t *value)
{
    if (patch->restores && !json_holds(find(at->parent, true), value))
        return false;
    struct site site = reach(patch, at->parent, true);
    json_array_insert(site.json, at->key ? json_array_size(site.json) : at->index, value);
    record(patch, site, at, value);
    return true;
}

bool patch_insert(struct patch *patch, const struct place *list, size_t index, json_t *value)
{
    return insert(patch, &(struct place){list, NULL, index}, value);
}

bool patch_append(struct patch *patch, const struct place *list, json_t *value)
{
    return insert(patch, &(struct place){list, "-"}, value);
}

bool patch_remove(struct patch *patch, const struct place *map, const char *key)
{
    if (!member_exists(find(map, false), key) || (patch->restores && member(find(map, true), key)))
        return false;
    struct site site = reach(patch, map, false);
    record(patch, site, &(struct place){map, key}, NULL)->before =
        json_incref(json_whole(member(site.json, key)));
    json_object_del(site.json, key);
    return true;
}

void patch_remove_item(struct patch *patch, const struct place *list, size_t index)
{
    struct site site = reach(patch, list, true);
    record(patch, site, &(struct place){list, NULL, index}, NULL)->before =
        json_incref(json_whole(json_array_get(site.json, index)));
    json_array_remove(site.json, index);
}

bool patch_set_text(struct patch *patch, const struct place *map, const char *key, const char *text)
{
    const char *now = json_string_value(member(find(map, false), key));
    return (!now || !text_is(now, text)) && patch_set(patch, map, key, json_string(text));
}

void patch_fill(struct patch *patch, const struct place *map, json_t *members)
{
    MEMBER_EACH (key, value, members)
        if (!member_exists(find(map, false), key))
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
