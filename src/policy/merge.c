#include "policy/merge.h"

#include "base/text.h"
#include "codec/json.h"
#include "policy/presets.h"
#include "policy/schema.h"

static const struct node built_in = {.file = "built in"};

static void put(struct node *map, const char *key, const struct node *value)
{
    bool empty = !value || ((value->kind == NODE_LIST || value->kind == NODE_MAP) &&
                            value->items.count + value->pairs.values.count == 0);
    if (!empty)
        node_put(map, node_new_text(key, value), value);
}

/* The value of `key` in each of `maps` that has one. */
static struct list layers_of(const struct list *maps, const char *key)
{
    struct list layers = {0};
    LIST_EACH (const struct node, map, maps)
        if (node_get(map, key))
            list_add(&layers, node_get(map, key));
    return layers;
}

static const struct node *join_lists(const struct list *layers)
{
    struct node *joined = node_new(NODE_LIST, &built_in);
    struct map seen = {0};
    LIST_EACH (const struct node, layer, layers)
        LIST_EACH (const struct node, item, &layer->items)
            if (item->kind != NODE_TEXT || set_add(&seen, item->text))
                list_add(&joined->items, item);
    return joined;
}

static const struct node *overlay_maps(const struct list *layers)
{
    struct node *overlaid = node_new(NODE_MAP, &built_in);
    LIST_EACH (const struct node, layer, layers)
        LIST_EACH (const struct pair, pair, &layer->pairs.values)
            node_put(overlaid, pair->key, pair->value);
    return overlaid;
}

const struct node *policy_rule_entry(const struct node *rules, enum rule_id rule, bool *only_raises)
{
    const struct node *mode = node_get(rules, rule_names[rule]);
    if (!mode && rule_groups[rule] == GROUP_BASELINE)
        mode = node_get(rules, "baseline");
    *only_raises = !mode && rule_groups[rule] == GROUP_BASELINE;
    return mode || rule_groups[rule] == GROUP_ALONE ? mode : node_get(rules, "restricted");
}

/* As tenant_apply does it. An empty list stays, as it allows nothing. */
static const struct node *merge_setting(const struct list *layers, enum setting_id id)
{
    struct list since_none = {0};
    LIST_EACH (const struct node, layer, layers)
        if (layer->is_none)
            since_none.count = 0;
        else
            list_add(&since_none, layer);
    if (setting_is_whole[id] || since_none.count == 0)
        return list_at(&since_none, since_none.count - 1);
    struct node *kept = node_new(NODE_MAP, list_at(&since_none, since_none.count - 1));
    const struct node *overlaid = overlay_maps(&since_none);
    LIST_EACH (const struct pair, pair, &overlaid->pairs.values)
        if (!pair->value->is_none)
            node_put(kept, pair->key, pair->value);
    return kept;
}

static enum setting_id setting_named(const char *key)
{
    enum setting_id id = 0;
    while (id < SETTING_COUNT && !text_is(setting_keys[id], key))
        id++;
    return id;
}

static const struct node *first_true(const struct list *layers)
{
    LIST_EACH (const struct node, layer, layers)
        if (json_is_true(layer->value))
            return layer;
    return list_at(layers, 0);
}

/* Only `permissive` is meant to change what came before it, and only what a preset set. */
static bool undoes(const struct node *mode, const struct node *earlier)
{
    bool is_meant = text_is(mode->file, PRESET_LABEL "permissive") && preset_is_file(earlier->file);
    return preset_is_file(mode->file) && !is_meant && !text_is(earlier->file, built_in.file) &&
           !text_is(mode->text, earlier->text);
}

static const struct node *merge_rules(const struct list *layers, struct merge_notes *notes)
{
    struct node *rules = node_new(NODE_MAP, &built_in);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        put(rules, rule_names[rule], node_new_text(mode_names[rule_default_mode(rule)], &built_in));
        LIST_EACH (const struct node, layer, layers) {
            const struct node *earlier = node_get(rules, rule_names[rule]);
            bool only_raises = false;
            const struct node *mode = policy_rule_entry(layer, rule, &only_raises);
            if (mode && only_raises && mode_named(mode->text) <= mode_named(earlier->text))
                continue;
            if (mode && undoes(mode, earlier))
                notes->undone_by_preset = earlier;
            put(rules, rule_names[rule], mode);
        }
    }
    return rules;
}

static struct node *copy_without(const struct node *entry, const char *key)
{
    struct node *copy = node_new(NODE_MAP, entry);
    LIST_EACH (const struct pair, pair, &entry->pairs.values)
        if (!text_is(pair->key->text, key))
            node_put(copy, pair->key, pair->value);
    return copy;
}

/* A grant that allows a rule and has no list for it allows anything, joined or not. */
static const struct node *without_needless_lists(const struct node *joined,
                                                 const struct node *grant)
{
    LIST_EACH (const struct node, name, node_items(grant, "allow"))
        for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
            if (grant_list_keys[rule] && (rule_set_named(name->text) & RULE_BIT(rule)) &&
                !node_get(grant, grant_list_keys[rule]))
                joined = copy_without(joined, grant_list_keys[rule]);
    return joined;
}

static const struct node *join_entries(const struct node *earlier, const struct node *later)
{
    struct node *joined = copy_without(earlier, "");
    LIST_EACH (const struct pair, pair, &later->pairs.values) {
        const struct list *lists[] = {node_items(earlier, pair->key->text), &pair->value->items};
        struct node *both = node_new(NODE_LIST, pair->value);
        struct map seen = {0};
        struct error unused;
        for (size_t i = 0; i < 2; i++)
            LIST_EACH (const struct node, item, lists[i])
                if (set_add(&seen, json_to_line(node_to_json(item, &unused))))
                    list_add(&both->items, item);
        node_put(joined, pair->key, pair->value->kind == NODE_LIST ? both : pair->value);
    }
    return without_needless_lists(without_needless_lists(joined, earlier), later);
}

static bool combines(const struct node *entry)
{
    return node_get(entry, "combine") && preset_is_file(entry->file);
}

/* A file's entry replaces, even one that was copied from a preset with its `combine`. Joined, it
 * would give its own namespaces whatever the preset allows. */
static const struct node *combine(const struct node *earlier, const struct node *later)
{
    const char *how = combines(earlier) && combines(later) ? node_text(later, "combine") : "";
    if (text_is(how, "join"))
        return join_entries(earlier, later);
    return text_is(how, "yield") ? earlier : later;
}

/* A replacement takes the place of the entry that it replaces, since order decides conflicts. */
static const struct node *merge_named(const struct list *layers, const char *key,
                                      struct merge_notes *notes, struct error *error)
{
    struct map entries = {0};
    LIST_EACH (const struct node, layer, layers) {
        struct map in_layer = {0};
        LIST_EACH (const struct node, entry, &layer->items) {
            const char *name = node_text(entry, "name");
            if (!*name)
                name = text_format("#%zu", entries.values.count);
            if (!map_add(&in_layer, name, entry)) {
                node_error(entry, error, "two %s are named %s (the first on line %zu)", key,
                           text_quote(name), ((const struct node *)map_get(&in_layer, name))->line);
                return NULL;
            }
            if (node_get(entry, "combine") && !combines(entry))
                list_add(&notes->ignored_combines, entry);
            const struct node *earlier = map_get(&entries, name);
            if (node_true(entry, "disabled") && !earlier)
                list_add(&notes->unmatched_drops, entry);
            else
                map_put(&entries, name, combine(earlier, entry));
        }
    }
    struct node *live = node_new(NODE_LIST, &built_in);
    LIST_EACH (const struct node, entry, &entries.values)
        if (!node_true(entry, "disabled"))
            list_add(&live->items,
                     node_get(entry, "combine") ? copy_without(entry, "combine") : entry);
    return live;
}

static bool has_named_entries(const struct schema *list)
{
    return list->item->fields && text_is(list->item->fields[0].name, "name");
}

/* How a key merges follows from its schema, so none can be left out. */
static const struct node *merge_record(const struct schema *record, const struct list *maps,
                                       struct merge_notes *notes, struct error *error)
{
    struct node *merged = node_new(NODE_MAP, &built_in);
    for (const struct schema_field *field = record->fields; field->name; field++) {
        const struct schema *schema = field->schema;
        struct list layers = layers_of(maps, field->name);
        const struct node *value = list_at(&layers, layers.count - 1);
        enum setting_id setting = setting_named(field->name);
        if (setting < SETTING_COUNT) {
            value = merge_setting(&layers, setting);
            if (value)
                node_put(merged, node_new_text(field->name, value), value);
            continue;
        }
        if (text_is(field->name, "trial"))
            value = first_true(&layers);
        else if (schema == &schema_rules)
            value = merge_rules(&layers, notes);
        else if (schema->type == SCHEMA_MAP)
            value = overlay_maps(&layers);
        else if (schema->type == SCHEMA_RECORD)
            value = merge_record(schema, &layers, notes, error);
        else if (schema->type == SCHEMA_LIST)
            value = has_named_entries(schema) ? merge_named(&layers, field->name, notes, error)
                                              : join_lists(&layers);
        else if (schema->choices && !schema->choices[1])
            value = node_new_text(schema->choices[0], &built_in);
        if (!value && layers.count > 0)
            return NULL;
        put(merged, field->name, value);
    }
    return merged;
}

const struct node *policy_merge(const struct list *documents, struct merge_notes *notes,
                                struct error *error)
{
    return merge_record(&policy_schema, documents, notes, error);
}
