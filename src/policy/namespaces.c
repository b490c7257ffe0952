#include "policy/namespaces.h"

#include <string.h>

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"
#include "k8s/selector.h"

#define DESCRIPTION_MAX 2000
#define PREFIX_MAX 63 /* as long as a namespace's name */

struct pattern {
    const char *text;
    const struct namespaces *set;
};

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

static const char *label_key(const char *key, const char *value)
{
    struct buffer joined = {0};
    buffer_add(&joined, key);
    buffer_add(&joined, "=");
    buffer_add(&joined, value);
    return buffer_text(&joined);
}

static void add_pattern(struct namespace_index *index, const char *text, struct namespaces *set)
{
    struct pattern *pattern = ARENA_NEW(struct pattern);
    *pattern = (struct pattern){text, set};
    size_t length = strcspn(text, "*") < PREFIX_MAX ? strcspn(text, "*") : PREFIX_MAX;
    list_add(map_list(&index->by_prefix, text_copy(text, length)), pattern);
    index->prefix_lengths |= (uint64_t)1 << length;
}

static bool fill(struct namespace_index *index, struct namespaces *set, struct error *error)
{
    if (set->origin->kind == NODE_MAP) {
        const struct pair *first = list_at(node_pairs(set->origin, "matchLabels"), 0);
        bool is_indexed = first && !text_is(first->key->text, NAME_LABEL);
        set->selector = json_share(node_to_json(set->origin, error));
        list_add(&index->selectors, set);
        list_add(map_list(&index->by_label,
                          is_indexed ? label_key(first->key->text, first->value->text) : ""),
                 set);
    }
    LIST_EACH (const struct node, entry, &set->origin->items) {
        if (entry->text[0] == '@') {
            struct namespaces *inner = find_set(index, entry, error);
            if (!inner)
                return false;
            list_add(&set->sets, inner);
            list_add(&inner->holders, set);
        } else if (strchr(entry->text, '*')) {
            add_pattern(index, entry->text, set);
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
    set->has_members = set->selector || set->origin->items.count > set->sets.count;
    set->untrusted = set->selector && !node_true(set->origin, "labelsTrusted") ? set : NULL;
    LIST_EACH (struct namespaces, inner, &set->sets) {
        mark_used(inner);
        set->has_members |= inner->has_members;
        set->untrusted = set->untrusted ? set->untrusted : inner->untrusted;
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

bool namespaces_check_trust(const struct namespaces *set, const struct node *place,
                            const char *subject, struct error *error)
{
    return !set->untrusted ||
           node_error(place, error,
                      "%s by the labels of the set \"@%s\" (%s), and a tenant may be able to label "
                      "their own namespace. If tenants cannot set those labels, add "
                      "labelsTrusted: true to that set",
                      subject, set->untrusted->name, node_place(set->untrusted->origin));
}

struct placing {
    const char *namespace;
    const json_t *labels;
    uint8_t *memberships;
    struct list *sets;
};

static void enter(struct placing *placing, const struct namespaces *set, enum membership membership)
{
    uint8_t *known = &placing->memberships[set->number];
    if (*known >= membership)
        return;
    if (*known == OUTSIDE)
        list_add(placing->sets, set);
    *known = (uint8_t)membership;
    LIST_EACH (const struct namespaces, holder, &set->holders)
        enter(placing, holder, membership);
}

static void try_selectors(struct placing *placing, const struct list *sets)
{
    const json_t *labels = placing->labels;
    if (sets)
        LIST_EACH (const struct namespaces, set, sets)
            if (!labels || !selector_mismatch(set->selector, placing->namespace, labels))
                enter(placing, set, labels ? INSIDE : UNSURE);
}

static void try_patterns(struct placing *placing, const struct namespace_index *index)
{
    char prefix[PREFIX_MAX + 1] = "";
    size_t most = index->prefix_lengths ? strnlen(placing->namespace, PREFIX_MAX) : 0;
    for (size_t length = 0; length <= most; length++) {
        const struct list *patterns =
            (index->prefix_lengths >> length) & 1 ? map_get(&index->by_prefix, prefix) : NULL;
        if (patterns)
            LIST_EACH (const struct pattern, pattern, patterns)
                if (glob_match(pattern->text, placing->namespace))
                    enter(placing, pattern->set, INSIDE);
        prefix[length] = placing->namespace[length];
    }
}

const uint8_t *namespaces_place_in(const struct namespace_index *index, const char *namespace,
                                   const json_t *labels, struct list *sets)
{
    struct placing placing = {namespace, labels, arena_alloc(index->count), sets};
    const struct list *naming = map_get(&index->by_name, namespace);
    if (naming)
        LIST_EACH (const struct namespaces, set, naming)
            enter(&placing, set, INSIDE);
    try_patterns(&placing, index);
    if (index->selectors.count == 0)
        return placing.memberships;
    try_selectors(&placing, labels ? map_get(&index->by_label, "") : &index->selectors);
    MEMBER_EACH (key, value, labels) {
        const char *text = json_is_string(value) ? json_string_value(value) : "";
        try_selectors(&placing, map_get(&index->by_label, label_key(key, text)));
    }
    return placing.memberships;
}

const uint8_t *namespaces_place(const struct namespace_index *index, const char *namespace,
                                const json_t *labels)
{
    return namespaces_place_in(index, namespace, labels, &(struct list){0});
}

struct contents {
    struct map names;
    struct list selectors;
    struct map visited;
};

static struct contents *gather(const struct namespaces *set, struct contents *contents)
{
    if (!set_add(&contents->visited, set->name))
        return contents;
    if (set->selector)
        list_add(&contents->selectors, set);
    size_t held = 0;
    LIST_EACH (const struct node, entry, &set->origin->items) {
        if (entry->text[0] == '@')
            gather(list_at(&set->sets, held++), contents);
        else
            set_add(&contents->names, entry->text);
    }
    return contents;
}

struct list namespaces_names(const struct namespaces *set)
{
    return gather(set, &(struct contents){0})->names.values;
}

const char *namespaces_describe(const struct namespaces *set)
{
    struct contents contents = {0};
    struct list *texts = &gather(set, &contents)->names.values;
    LIST_EACH (const struct namespaces, inner, &contents.selectors)
        list_add(texts, text_format("namespaces labelled %s", selector_describe(inner->selector)));
    return text_escape(text_join(texts, ", "), DESCRIPTION_MAX);
}

static const char *describe_label(const char *namespace, const json_t *labels, const char *key)
{
    const char *value = namespace_label(namespace, labels, key);
    return value ? text_format("%s=%s", key, text_escape(value, TEXT_SHOWN_MAX))
                 : text_format("no label %s", key);
}

void namespaces_explain(const struct namespace_index *index, const char *namespace,
                        const json_t *labels, struct list *notes)
{
    if (!labels)
        return;
    LIST_EACH (const struct namespaces, set, &index->selectors) {
        const char *failed = selector_mismatch(set->selector, namespace, labels);
        struct list keys = selector_keys(set->selector);
        struct list found = {0};
        LIST_EACH (const char, key, &keys)
            if (!failed || text_is(key, failed))
                list_add(&found, describe_label(namespace, labels, key));
        list_add(notes, text_format("namespace %s is %sin set \"@%s\" (%s): it has %s",
                                    text_quote(namespace), failed ? "not " : "", set->name,
                                    selector_describe(set->selector), text_join(&found, " and ")));
    }
}
