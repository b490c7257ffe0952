#include "analysis/unknown_kinds.h"

#include <string.h>

#include "base/glob.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/yaml_write.h"
#include "k8s/quantity.h"
#include "k8s/workload.h"

#define PATHS_MAX 20
#define PLAIN_KEY_MAX 63
#define PLAIN_KEY "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* The keys of a `workloads` entry. */
enum shape { TEMPLATE, POD_SPEC, CONTAINER, SHAPES };
static const char *const shape_keys[SHAPES] = {"templates", "podSpecs", "containers"};

struct tally {
    const char *group;
    const char *kind;
    size_t objects;
    bool holds_containers;
    struct map paths[SHAPES]; /* sets */
};

struct search {
    struct tally found;
    struct list steps; /* the keys that lead to the value in hand */
};

/* A CRD's schema has a `containers` too, but there it is a map. */
static bool is_container_list(const json_t *value)
{
    const json_t *first = json_array_get(value, 0);
    return *member_text(first, "image") || *member_text(first, "name");
}

static void search_value(struct search *search, const json_t *value);

static void search_below(struct search *search, const char *key, const json_t *value)
{
    size_t length = strspn(key, PLAIN_KEY);
    list_add(&search->steps, length && length <= PLAIN_KEY_MAX && !key[length] ? key : "*");
    search_value(search, value);
    search->steps.count--;
}

/* SHAPES if it has none of them. */
static enum shape shape_of(const struct search *search, const json_t *value)
{
    const char *key = list_at(&search->steps, search->steps.count - 1);
    if (is_container_list(member(member(value, "spec"), "containers")))
        return key ? TEMPLATE : SHAPES;
    if (is_container_list(member(value, "containers")))
        return POD_SPEC;
    bool is_container = (key && text_is(key, "container")) || member(value, "resources");
    return is_container && *member_text(value, "image") ? CONTAINER : SHAPES;
}

static void search_value(struct search *search, const json_t *value)
{
    enum shape shape = shape_of(search, value);
    if (shape != SHAPES) {
        struct map *paths = &search->found.paths[shape];
        search->found.holds_containers = true;
        if (search->steps.count && paths->values.count < PATHS_MAX)
            set_add(paths, text_join(&search->steps, "."));
    }
    if (shape == TEMPLATE)
        return;
    JSON_EACH (item, value)
        search_below(search, "*", item);
    MEMBER_EACH (key, inner, value)
        if ((search->steps.count || !text_is(key, "status")) &&
            !(shape == POD_SPEC && (text_is(key, "containers") || text_is(key, "initContainers"))))
            search_below(search, key, inner);
}

/* Operators spell it in many ways: `nvidia.com/gpu: 1`, `gpuCount: 2`, `gpus: [{...}]`. Any
 * extended resource among limits or requests counts too. */
static bool names_gpus(const json_t *json, bool is_amounts)
{
    MEMBER_EACH (key, value, json) {
        bool is_gpu = strcasestr(key, "gpu") || (is_amounts && strchr(key, '/'));
        if ((is_gpu && (quantity_value(value) > 0 || json_array_size(value))) ||
            names_gpus(value, text_among(key, resource_sections)))
            return true;
    }
    JSON_EACH (item, json)
        if (names_gpus(item, false))
            return true;
    return false;
}

/* Some kinds name GPUs only to share them out or to describe nodes. */
static bool asks_for_gpus(const json_t *object)
{
    static const char *const others[] = {"*Quota", "*Queue", "*Pool", "*Flavor", NULL};
    for (const char *const *pattern = others; *pattern; pattern++)
        if (glob_match(*pattern, member_text(object, "kind")))
            return false;
    MEMBER_EACH (key, value, object)
        if (!text_is(key, "metadata") && !text_is(key, "status") && names_gpus(value, false))
            return strchr(object_group(object), '.') != NULL;
    return false;
}

static void keep(struct unknown_kinds *unknown, const char *key, const struct tally *found)
{
    struct tally *tally = map_get(&unknown->kinds, key);
    if (!tally) {
        tally = ARENA_NEW(struct tally);
        *tally = (struct tally){text_format("%s", found->group), text_format("%s", found->kind)};
        map_put(&unknown->kinds, key, tally);
    }
    tally->objects++;
    tally->holds_containers |= found->holds_containers;
    unknown->objects++;
    for (enum shape shape = 0; shape < SHAPES; shape++)
        LIST_EACH (const char, path, &found->paths[shape].values)
            if (tally->paths[shape].values.count < PATHS_MAX)
                set_keep(&tally->paths[shape], path);
}

bool unknown_kinds_add(struct unknown_kinds *unknown, const json_t *object)
{
    struct search search = {{object_group(object), member_text(object, "kind")}};
    search_value(&search, object);
    if (!search.found.holds_containers && !asks_for_gpus(object))
        return false;
    const char *key = text_format("%s/%s", search.found.group, search.found.kind);
    struct arena *own = arena_switch(unknown->arena);
    keep(unknown, key, &search.found);
    arena_switch(own);
    return true;
}

static json_t *entry_of(const struct tally *tally)
{
    json_t *entry = json_pack("{ssss}", "apiGroup", tally->group, "kind", tally->kind);
    for (enum shape shape = 0; shape < SHAPES; shape++)
        if (tally->paths[shape].values.count)
            json_object_set_new(entry, shape_keys[shape],
                                texts_to_json(&tally->paths[shape].values));
    return entry;
}

json_t *unknown_kinds_to_json(const struct unknown_kinds *unknown)
{
    json_t *array = json_array();
    LIST_EACH (const struct tally, tally, &unknown->kinds.values) {
        json_t *entry = entry_of(tally);
        json_object_set_new(entry, "objects", json_integer((json_int_t)tally->objects));
        json_array_append_new(array, entry);
    }
    return array;
}

static const char *advise(const struct tally *tally)
{
    if (!tally->holds_containers)
        return "ask for GPUs. It holds no container, so only its pods can be judged.";
    if (json_object_size(entry_of(tally)) == 2)
        return "hold containers. No path leads to them, so only its pods can be judged.";
    return text_format("hold containers. Add to the policy: workloads: [%s]",
                       yaml_line(entry_of(tally)));
}

struct list unknown_kinds_describe(const struct unknown_kinds *unknown)
{
    struct list lines = {0};
    LIST_EACH (const struct tally, tally, &unknown->kinds.values)
        list_add(&lines,
                 text_format("not judged: %zu of kind %s in %s, which seems to %s", tally->objects,
                             text_quote(tally->kind), text_quote(tally->group), advise(tally)));
    return lines;
}
