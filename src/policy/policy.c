#include "policy/policy.h"

#include <stdlib.h>

bool grant_has_expired(const struct grant *grant, time_t now)
{
    return *grant->last_day && now >= grant->expiry;
}

bool tenant_has_expired(const struct tenant *tenant, time_t now)
{
    return *tenant->last_day && now >= tenant->expiry;
}

static void apply_modes(const struct tenant *tenant, struct settings *settings)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        enum mode mode = tenant->settings.modes[rule];
        if (tenant->sets_modes & RULE_BIT(rule) &&
            !(tenant->only_raises & RULE_BIT(rule) && mode < settings->modes[rule]))
            settings->modes[rule] = mode;
    }
    settings->on_trial &= ~tenant->sets_modes | tenant->only_raises;
    settings->on_trial |= tenant->settings.on_trial;
}

static json_t *lay_over(json_t *earlier, json_t *later)
{
    bool lifts = false;
    MEMBER_EACH (key, value, later)
        lifts |= json_is_null(value);
    if (!earlier && !lifts)
        return later;
    json_t *both = earlier ? json_copy(earlier) : json_object();
    MEMBER_EACH (key, value, later)
        if (json_is_null(value))
            json_object_del(both, key);
        else
            json_object_set_nocheck(both, key, value);
    return both;
}

void tenant_apply(const struct tenant *tenant, struct settings *settings)
{
    if (tenant->sets_modes)
        apply_modes(tenant, settings);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        json_t *value = tenant->settings.json[id];
        if (!value)
            continue;
        settings->values[id] = tenant->settings.values[id];
        settings->json[id] = json_is_null(value)    ? NULL
                             : setting_is_whole[id] ? value
                                                    : lay_over(settings->json[id], value);
    }
}

static int by_address(const void *a, const void *b)
{
    const void *const *first = *(const void *const *const *)a;
    const void *const *second = *(const void *const *const *)b;
    return (first > second) - (first < second);
}

struct list entry_index_find(const struct entry_index *index, const struct list *sets)
{
    struct list found = {0};
    LIST_EACH (const void, slot, &index->everywhere)
        list_add(&found, slot);
    LIST_EACH (const struct namespaces, set, sets)
        LIST_EACH (const void, slot, &index->by_set[set->number])
            list_add(&found, slot);
    if (found.count > 1)
        qsort((void *)found.items, found.count, sizeof *found.items, by_address);
    for (size_t i = 0; i < found.count; i++)
        found.items[i] = *(const void *const *)found.items[i];
    return found;
}

rule_set rules_at_least(const struct settings *settings, enum mode least)
{
    rule_set rules = 0;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (settings->modes[rule] >= least)
            rules |= RULE_BIT(rule);
    return rules;
}

bool policy_exempts(const struct policy *policy, const char *namespace)
{
    return namespaces_place(&policy->sets, namespace, NULL)[policy->exempt_namespaces->number] ==
           INSIDE;
}
