#include "policy/namespaces.h"

#include <string.h>

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"
#include "codec/json.h"

#define DESCRIPTION_MAX 2000

static struct namespaces *set_new(struct namespace_index *index, const char *name,
                                  const struct node *origin)
{
    struct namespaces *set = ARENA_NEW(struct namespaces);
    *set = (struct namespaces){index->count++, name, origin};
    return set;
}

static struct namespaces *find_set(const struct namespace_index *index, const struct node *entry,
                                   struct error *error)
{
    struct namespaces *set = map_get(&index->named, entry->text + 1);
    if (set)
        return set;
    struct list names = {0};
    LIST_EACH (const struct namespaces, named, &index->named.values)
        list_add(&names, text_format("@%s", named->name));
    node_error(entry, error, "unknown namespace set %s%s", text_quote(entry->text),
               names.count ? text_suggest(entry->text, &names)
                           : "; is a preset missing before this file?");
    return NULL;
}

static bool fill(struct namespace_index *index, struct namespaces *set, struct error *error)
{
    LIST_EACH (const struct node, entry, &set->origin->items) {
        if (entry->text[0] == '@') {
            struct namespaces *inner = find_set(index, entry, error);
            if (!inner)
                return false;
            list_add(&set->sets, inner);
            list_add(&inner->holders, set);
        } else if (strchr(entry->text, '*')) {
            list_add(&index->patterns, entry->text);
            list_add(&index->pattern_sets, set);
        } else {
            list_add(map_list(&index->by_name, entry->text), set);
        }
    }
    return true;
}

#define BEING_MEASURED SIZE_MAX

/* Bounds every later recursion. `heights` holds, by number, 0 until a set has been measured. */
static bool measure(const struct namespaces *set, size_t depth, size_t *heights,
                    struct error *error)
{
    size_t *height = &heights[set->number];
    if (*height == BEING_MEASURED)
        return node_error(set->origin, error, "namespace set \"@%s\" holds itself", set->name);
    if (depth + *height > NESTING_MAX + 1)
        return node_error(set->origin, error,
                          "namespace sets are nested deeper than the limit of %d", NESTING_MAX);
    if (*height)
        return true;
    size_t tallest = 0;
    *height = BEING_MEASURED;
    LIST_EACH (const struct namespaces, inner, &set->sets) {
        if (!measure(inner, depth + 1, heights, error))
            return false;
        tallest = heights[inner->number] > tallest ? heights[inner->number] : tallest;
    }
    *height = tallest + 1;
    return true;
}

bool namespaces_define(struct namespace_index *index, const struct node *definitions,
                       struct error *error)
{
    if (!definitions)
        return true;
    LIST_EACH (const struct pair, pair, &definitions->pairs.values)
        map_put(&index->named, pair->key->text, set_new(index, pair->key->text, pair->value));
    LIST_EACH (struct namespaces, set, &index->named.values)
        if (!fill(index, set, error))
            return false;
    size_t *heights = arena_alloc(index->count * sizeof *heights);
    LIST_EACH (const struct namespaces, set, &index->named.values)
        if (!measure(set, 0, heights, error))
            return false;
    return true;
}

static void mark_used(struct namespaces *set)
{
    if (set->is_used)
        return;
    set->is_used = true;
    set->has_members = set->origin->items.count > set->sets.count;
    LIST_EACH (struct namespaces, inner, &set->sets) {
        mark_used(inner);
        set->has_members |= inner->has_members;
    }
}

const struct namespaces *namespaces_compile(struct namespace_index *index, const struct node *entry,
                                            struct error *error)
{
    static const struct node none = {NODE_LIST, ""};
    const struct node *list = node_get(entry, "namespaces");
    const struct node *first = list ? list_at(&list->items, 0) : NULL;
    bool is_alias = first && list->items.count == 1 && first->text[0] == '@';
    struct namespaces *set =
        is_alias ? find_set(index, first, error) : set_new(index, "", list ? list : &none);
    if (!set || (!is_alias && !fill(index, set, error)))
        return NULL;
    mark_used(set);
    return set;
}

static void enter(uint8_t *memberships, const struct namespaces *set, enum membership membership)
{
    if (memberships[set->number] >= membership)
        return;
    memberships[set->number] = (uint8_t)membership;
    LIST_EACH (const struct namespaces, holder, &set->holders)
        enter(memberships, holder, membership);
}

const uint8_t *namespaces_place(const struct namespace_index *index, const char *namespace,
                                const json_t *labels)
{
    (void)labels;
    uint8_t *memberships = arena_alloc(index->count);
    const struct list *naming = map_get(&index->by_name, namespace);
    if (naming)
        LIST_EACH (const struct namespaces, set, naming)
            enter(memberships, set, INSIDE);
    LIST_EACH (const char, pattern, &index->patterns)
        if (glob_match(pattern, namespace))
            enter(memberships, list_at(&index->pattern_sets, pattern_at), INSIDE);
    return memberships;
}

static void gather(const struct namespaces *set, struct map *names, struct map *visited)
{
    size_t held = 0;
    if (set_add(visited, set->name))
        LIST_EACH (const struct node, entry, &set->origin->items) {
            if (entry->text[0] == '@')
                gather(list_at(&set->sets, held++), names, visited);
            else
                set_add(names, entry->text);
        }
}

struct list namespaces_names(const struct namespaces *set)
{
    struct map names = {0};
    gather(set, &names, &(struct map){0});
    return names.values;
}

const char *namespaces_describe(const struct namespaces *set)
{
    struct list names = namespaces_names(set);
    return text_escape(text_join(&names, ", "), DESCRIPTION_MAX);
}
