/* The entries do what an edit of the policy would, were it for one namespace alone. So a raised
 * value keeps the `pods` and `expires` of the entry that set it. And as the last entry wins, those
 * that came after that one are said again. */
#include "analysis/suggest/tenants.h"

#include "analysis/lint/amount.h"
#include "base/arena.h"
#include "base/text.h"
#include "engine/gpu.h"
#include "policy/pod_values.h"
#include "policy/schema.h"

/* A setting, or one key of a setting that is a map. */
struct slot {
    enum setting_id id;
    const char *key; /* or NULL */
    json_t **raised; /* by layer; NULL where nothing needs more */
    int64_t in_pods, in_templates;
};

/* What one namespace needs. */
struct needs {
    struct list layers; /* struct tenant: the top of the policy, then its entries that hold here */
    struct map slots;
    struct map labels; /* by key, a set: "=" and a value that is refused, or "" for none */
};

/* No one pod says how large the quota must be, so the engine gives it no allowance. */
static bool lacks_quota(const struct violation *violation)
{
    return violation->rule == RULE_GPU_LIMIT && !violation->allowance;
}

static struct allowance allowance_of(const struct violation *violation)
{
    return violation->allowance ? *violation->allowance
                                : (struct allowance){SETTING_QUOTA, gpu_class_of(violation->value)};
}

static const json_t *items_of(const json_t *value)
{
    return json_is_array(value) ? value : json_pack("[O*]", value);
}

/* A pod's `*` must not become a wildcard. */
static bool fits_schema(struct allowance allowance)
{
    const struct schema_field *field = policy_schema.fields;
    while (!text_is(field->name, setting_keys[allowance.setting]))
        field++;
    const struct schema *schema = field->schema;
    for (; schema->item; schema = schema->item)
        if (schema->key && !schema_accepts(schema->key, allowance.key))
            return false;
    JSON_EACH (item, items_of(allowance.value)) {
        const char *text = json_string_value(item);
        if (text && (strchr(text, '*') || !schema_accepts(schema, text)))
            return false;
    }
    return true;
}

bool tenants_can_admit(const char *namespace, const struct violation *violation)
{
    if (violation->is_absolute || !(violation->allowance || lacks_quota(violation)))
        return false;
    if (violation->rule == RULE_LABEL && *violation->value &&
        !schema_accepts(&schema_label_value, violation->value + 1))
        return false;
    return schema_accepts(&schema_namespace, namespace) && fits_schema(allowance_of(violation));
}

static struct needs *needs_new(const struct scope *scope)
{
    struct needs *needs = ARENA_NEW(struct needs);
    struct tenant *top = ARENA_NEW(struct tenant);
    *top = (struct tenant){.settings = scope->policy->settings, .last_day = ""};
    list_add(&needs->layers, top);
    LIST_EACH (const struct tenant, tenant, &scope->candidates)
        if (scope_membership(scope, tenant->namespaces) == INSIDE &&
            !tenant_has_expired(tenant, scope->facts->now))
            list_add(&needs->layers, tenant);
    return needs;
}

/* JSON's null if the layer lifts it, and NULL if it says nothing. */
static json_t *value_in(const struct tenant *layer, const struct slot *slot)
{
    json_t *value = layer->settings.json[slot->id];
    return slot->key && json_is_object(value) ? json_object_get(value, slot->key) : value;
}

/* The layer whose value the pod met. */
static size_t find_layer(const struct needs *needs, const struct slot *slot,
                         const struct list *applied)
{
    size_t found = 0, next = 0;
    LIST_EACH (const struct tenant, layer, &needs->layers) {
        if (layer != list_at(applied, next))
            continue;
        next++;
        if (slot->id == SETTING_QUOTA ? layer->settings.json[slot->id] : value_in(layer, slot))
            found = layer_at;
    }
    return found;
}

static struct slot *slot_of(struct suggestion *suggestion, struct needs *needs,
                            struct allowance allowance)
{
    const char *key = setting_is_whole[allowance.setting] ? NULL : allowance.key;
    const char *name = text_format("%02d %s", allowance.setting, key ? key : "");
    struct slot *slot = map_get(&needs->slots, name);
    if (slot)
        return slot;
    struct arena *own = arena_switch(suggestion->arena);
    slot = ARENA_NEW(struct slot);
    *slot = (struct slot){allowance.setting, key ? text_format("%s", key) : NULL,
                          (json_t **)arena_alloc(needs->layers.count * sizeof(json_t *))};
    map_put(&needs->slots, name, slot);
    arena_switch(own);
    return slot;
}

/* A setting that is replaced whole is raised whole, though only the list under `key` grows. */
static void raise_to(struct slot *slot, size_t layer, const json_t *set, const char *key,
                     const json_t *needed)
{
    json_t **raised = &slot->raised[layer];
    if (setting_is_whole[slot->id] && (key || json_is_array(set))) {
        *raised = *raised ? *raised : json_deep_copy(set);
        json_t *list = key ? member(*raised, key) : *raised;
        JSON_EACH (item, needed)
            if (!json_holds(list, item))
                json_array_append_new(list, json_deep_copy(item));
        return;
    }
    const json_t *amount = json_array_get(needed, 0);
    if (!*raised || setting_amount(slot->id, amount) > setting_amount(slot->id, *raised))
        *raised = json_deep_copy(amount);
}

static int64_t count_asked(const struct policy *policy, const struct decision *decision,
                           const char *name)
{
    int64_t count = 0;
    struct list amounts = decision->pod ? gpu_amounts(policy, decision->pod) : (struct list){0};
    LIST_EACH (const struct amount, amount, &amounts)
        count = quantity_add(count, text_is(amount->name, name) ? amount->count : 0);
    if (decision->claim)
        LIST_EACH (const struct list, request, &decision->claim->requests)
            LIST_EACH (const struct claim_choice, choice, request)
                count =
                    quantity_add(count, text_is(choice->device_class, name) ? choice->count : 0);
    return count;
}

static void admit_label(struct suggestion *suggestion, struct needs *needs,
                        const struct violation *violation)
{
    const char *key = violation->allowance->key;
    struct arena *own = arena_switch(suggestion->arena);
    if (!map_get(&needs->labels, key))
        map_put(&needs->labels, key, ARENA_NEW(struct map));
    set_keep(map_get(&needs->labels, key), violation->value);
    arena_switch(own);
}

static void admit(struct suggestion *suggestion, struct needs *needs,
                  const struct decision *decision, const struct violation *violation)
{
    struct allowance allowance = allowance_of(violation);
    struct slot *slot = slot_of(suggestion, needs, allowance);
    size_t layer = find_layer(needs, slot, &decision->tenants);
    if (lacks_quota(violation)) { /* a template's pods may be among those that are read too */
        int64_t *sum = *violation->template ? &slot->in_templates : &slot->in_pods;
        *sum = quantity_add(*sum, count_asked(suggestion->policy, decision, violation->value));
        allowance.value = json_integer(*sum);
    }
    const json_t *needed = items_of(allowance.value);
    struct arena *own = arena_switch(suggestion->arena);
    raise_to(slot, layer, value_in(list_at(&needs->layers, layer), slot), allowance.key, needed);
    arena_switch(own);
}

void tenants_admit(struct suggestion *suggestion, const struct facts *facts,
                   const struct decision *decision, const struct list *violations)
{
    if (violations->count && !map_get(&suggestion->needs, facts->namespace)) {
        struct scope scope = scope_of(suggestion->policy, facts);
        struct arena *own = arena_switch(suggestion->arena);
        map_put(&suggestion->needs, facts->namespace, needs_new(&scope));
        arena_switch(own);
    }
    struct needs *needs = map_get(&suggestion->needs, facts->namespace);
    LIST_EACH (const struct violation, violation, violations)
        if (violation->rule == RULE_LABEL)
            admit_label(suggestion, needs, violation);
        else
            admit(suggestion, needs, decision, violation);
}

static json_t *entry_new(const char *namespace, const json_t *pods, const char *last_day)
{
    return json_pack("{sns[s]sO*ss*}", "name", "namespaces", namespace, "pods", pods, "expires",
                     *last_day ? last_day : NULL);
}

static void entry_set(json_t *entry, enum setting_id id, const char *key, json_t *value)
{
    if (key && !member(entry, setting_keys[id]))
        json_object_set_new(entry, setting_keys[id], json_object());
    json_object_set(key ? member(entry, setting_keys[id]) : entry, key ? key : setting_keys[id],
                    json_is_null(value) ? json_string("none") : value);
}

static const char *place_of(const struct tenant *layer, size_t at)
{
    return text_format("%09zu %s", layer->pods ? at : 0, layer->last_day);
}

/* Whether the layer would do nothing beside `entry`, and has a name by which to drop it. */
static bool is_replaced(const struct tenant *layer, const json_t *entry, const char *namespace)
{
    if (!entry || !layer->origin || !node_get(layer->origin, "name") || layer->sets_modes ||
        !layer->sets_settings)
        return false;
    struct list namespaces = node_texts(layer->origin, "namespaces");
    bool is_said = namespaces.count == 1 && text_is(list_at(&namespaces, 0), namespace);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const json_t *own = layer->settings.json[id], *theirs = member(entry, setting_keys[id]);
        is_said &= !own || (theirs && !json_is_null(own));
        MEMBER_EACH (key, value, own)
            is_said &= setting_is_whole[id] || member_exists(theirs, key);
    }
    return is_said;
}

/* No entry for the whole namespace follows a layer that was raised, or that one would have been
 * met. So those can all come first, and be joined. */
static void write_limits(json_t *entries, const struct needs *needs, const char *namespace)
{
    struct map placed = {0};
    struct list names = map_sorted_keys(&needs->slots);
    LIST_EACH (const char, name, &names) {
        const struct slot *slot = map_get(&needs->slots, name);
        bool is_overlaid = false;
        LIST_EACH (const struct tenant, layer, &needs->layers) {
            is_overlaid |= slot->raised[layer_at] != NULL;
            json_t *value = slot->raised[layer_at] ? slot->raised[layer_at] : value_in(layer, slot);
            if (!is_overlaid || !value)
                continue;
            const char *place = place_of(layer, layer_at);
            map_add(&placed, place, entry_new(namespace, layer->pods, layer->last_day));
            entry_set(map_get(&placed, place), slot->id, slot->key, value);
        }
    }
    LIST_EACH (const struct tenant, layer, &needs->layers)
        if (is_replaced(layer, map_get(&placed, place_of(layer, layer_at)), namespace))
            json_array_append_new(entries, json_pack("{sssb}", "name", layer->name, "disabled", 1));
    struct list places = map_sorted_keys(&placed);
    LIST_EACH (const char, place, &places)
        json_array_append(entries, map_get(&placed, place));
}

static void lift_label(json_t *entries, const char *namespace, const char *key, json_t *values)
{
    json_t *entry =
        entry_new(namespace,
                  json_pack("{s[{ssssso*}]}", "matchExpressions", "key", key, "operator",
                            values ? "In" : "DoesNotExist", "values", values),
                  "");
    entry_set(entry, SETTING_LABELS, key, json_null());
    json_array_append_new(entries, entry);
}

/* Lifted for the whole namespace, a label could be forged, and would no longer be added. */
static void write_labels(json_t *entries, const struct needs *needs, const char *namespace)
{
    struct list keys = map_sorted_keys(&needs->labels);
    LIST_EACH (const char, key, &keys) {
        struct list seen = map_sorted_keys(map_get(&needs->labels, key)), values = {0};
        LIST_EACH (const char, value, &seen)
            if (*value)
                list_add(&values, value + 1);
        if (values.count)
            lift_label(entries, namespace, key, texts_to_json(&values));
        if (values.count < seen.count)
            lift_label(entries, namespace, key, NULL);
    }
}

json_t *tenants_write(const struct suggestion *suggestion, const char *namespace)
{
    json_t *entries = json_array();
    write_limits(entries, map_get(&suggestion->needs, namespace), namespace);
    write_labels(entries, map_get(&suggestion->needs, namespace), namespace);
    return entries;
}
