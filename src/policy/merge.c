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

const struct node *policy_rule_entry(const struct node *rules, const char *name)
{
    const struct node *named = node_get(rules, name);
    bool in_baseline = rule_set_named("baseline") & rule_set_named(name);
    return named || !in_baseline ? named : node_get(rules, "baseline");
}

static const struct node *merge_rules(const struct list *layers, struct oddities *oddities)
{
    struct node *rules = node_new(NODE_MAP, &built_in);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        put(rules, rule_names[rule], node_new_text(mode_names[rule_default_mode(rule)], &built_in));
        LIST_EACH (const struct node, layer, layers) {
            const struct node *earlier = node_get(rules, rule_names[rule]);
            const struct node *mode = policy_rule_entry(layer, rule_names[rule]);
            if (mode && text_starts(mode->file, PRESET_LABEL) &&
                mode_named(mode->text) < mode_named(earlier->text))
                oddities->relaxed_by_preset = earlier;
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
    return joined;
}

/* Only presets say `combine`, so a site's entry replaces whatever they have made together. */
static const struct node *combine(const struct node *earlier, const struct node *later)
{
    const char *how = node_get(earlier, "combine") ? node_text(later, "combine") : "";
    if (text_is(how, "join"))
        return join_entries(earlier, later);
    return text_is(how, "yield") ? earlier : later;
}

/* A replacement takes the place of the entry that it replaces, since order decides conflicts. */
static const struct node *merge_named(const struct list *layers, const char *key,
                                      struct oddities *oddities, struct error *error)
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
            const struct node *earlier = map_get(&entries, name);
            if (node_true(entry, "disabled") && !earlier)
                list_add(&oddities->unmatched_drops, entry);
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
                                       struct oddities *oddities, struct error *error)
{
    struct node *merged = node_new(NODE_MAP, &built_in);
    for (const struct schema_field *field = record->fields; field->name; field++) {
        const struct schema *schema = field->schema;
        struct list layers = layers_of(maps, field->name);
        const struct node *value = list_at(&layers, layers.count - 1);
        if (schema == &schema_rules)
            value = merge_rules(&layers, oddities);
        else if (schema->type == SCHEMA_MAP && !(field->flags & SCHEMA_WHOLE))
            value = overlay_maps(&layers);
        else if (schema->type == SCHEMA_RECORD)
            value = merge_record(schema, &layers, oddities, error);
        else if (schema->type == SCHEMA_LIST)
            value = has_named_entries(schema) ? merge_named(&layers, field->name, oddities, error)
                                              : join_lists(&layers);
        else if (schema->choices && !schema->choices[1])
            value = node_new_text(schema->choices[0], &built_in);
        if (!value && layers.count > 0)
            return NULL;
        put(merged, field->name, value);
    }
    return merged;
}

const struct node *policy_merge(const struct list *documents, struct oddities *oddities,
                                struct error *error)
{
    return merge_record(&policy_schema, documents, oddities, error);
}
