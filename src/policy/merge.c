#include "policy/merge.h"

#include "base/text.h"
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

static const struct node *last_of(const struct list *maps, const char *key)
{
    struct list layers = layers_of(maps, key);
    return list_at(&layers, layers.count - 1);
}

static const struct node *join_lists(const struct list *maps, const char *key)
{
    struct node *joined = node_new(NODE_LIST, &built_in);
    struct map seen = {0};
    LIST_EACH (const struct node, map, maps)
        LIST_EACH (const struct node, item, node_items(map, key))
            if (item->kind != NODE_TEXT || set_add(&seen, item->text))
                list_add(&joined->items, item);
    return joined;
}

static const struct node *overlay_maps(const struct list *maps, const char *key)
{
    struct node *overlaid = node_new(NODE_MAP, &built_in);
    LIST_EACH (const struct node, map, maps)
        LIST_EACH (const struct pair, pair, node_pairs(map, key))
            node_put(overlaid, pair->key, pair->value);
    return overlaid;
}

static const struct node *merge_exempt(const struct list *documents)
{
    struct list layers = layers_of(documents, "exempt");
    struct node *exempt = node_new(NODE_MAP, &built_in);
    put(exempt, "namespaces", join_lists(&layers, "namespaces"));
    put(exempt, "users", join_lists(&layers, "users"));
    put(exempt, "groups", join_lists(&layers, "groups"));
    return exempt;
}

const struct node *policy_rule_entry(const struct node *rules, const char *name)
{
    const struct node *named = node_get(rules, name);
    bool in_baseline = rule_set_named("baseline") & rule_set_named(name);
    return named || !in_baseline ? named : node_get(rules, "baseline");
}

static const struct node *merge_rules(const struct list *documents, struct oddities *oddities)
{
    struct list layers = layers_of(documents, "rules");
    struct node *rules = node_new(NODE_MAP, &built_in);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        put(rules, rule_names[rule], node_new_text(mode_names[rule_default_mode(rule)], &built_in));
        LIST_EACH (const struct node, layer, &layers) {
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

static bool is_live(const struct node *entry)
{
    return entry && !node_true(entry, "disabled");
}

/* A replacement takes the place of the entry that it replaces, since order decides conflicts. */
static const struct node *merge_named(const struct list *documents, const char *key,
                                      struct oddities *oddities, struct error *error)
{
    struct map entries = {0};
    LIST_EACH (const struct node, document, documents) {
        struct map in_document = {0};
        LIST_EACH (const struct node, entry, node_items(document, key)) {
            const char *name = node_text(entry, "name");
            if (!*name)
                name = text_format("#%zu", entries.values.count);
            if (!map_add(&in_document, name, entry)) {
                node_error(entry, error, "two %s are named %s (the first on line %zu)", key,
                           text_quote(name),
                           ((const struct node *)map_get(&in_document, name))->line);
                return NULL;
            }
            if (!is_live(entry) && !map_get(&entries, name))
                list_add(&oddities->unmatched_drops, entry);
            else
                map_put(&entries, name, entry);
        }
    }
    struct node *live = node_new(NODE_LIST, &built_in);
    LIST_EACH (const struct node, entry, &entries.values)
        if (is_live(entry))
            list_add(&live->items, entry);
    return live;
}

const struct node *policy_merge(const struct list *documents, struct oddities *oddities,
                                struct error *error)
{
    const struct node *profiles = merge_named(documents, "profiles", oddities, error);
    const struct node *grants = profiles ? merge_named(documents, "grants", oddities, error) : NULL;
    if (!grants)
        return NULL;

    struct node *merged = node_new(NODE_MAP, &built_in);
    put(merged, "apiVersion", node_new_text(POLICY_API_VERSION, &built_in));
    put(merged, "kind", node_new_text(POLICY_KIND, &built_in));
    put(merged, "namespaceSets", overlay_maps(documents, "namespaceSets"));
    put(merged, "gpuResources", join_lists(documents, "gpuResources"));
    put(merged, "renameResources", overlay_maps(documents, "renameResources"));
    put(merged, "hideUnrequestedGPUs", last_of(documents, "hideUnrequestedGPUs"));
    put(merged, "maxGPUsPerPod", last_of(documents, "maxGPUsPerPod"));
    put(merged, "exempt", merge_exempt(documents));
    put(merged, "profiles", profiles);
    put(merged, "rules", merge_rules(documents, oddities));
    put(merged, "tenants", join_lists(documents, "tenants"));
    put(merged, "grants", grants);
    return merged;
}
