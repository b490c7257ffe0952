#include "policy/policy.h"

bool grant_has_expired(const struct grant *grant, time_t now)
{
    return *grant->last_day && now >= grant->expiry;
}

void tenant_apply(const struct tenant *tenant, struct settings *settings)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (tenant->sets_modes & RULE_BIT(rule))
            settings->modes[rule] = tenant->settings.modes[rule];
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        json_t *value = tenant->settings.json[id];
        if (!value)
            continue;
        if (!setting_is_whole[id] && settings->json[id]) {
            value = json_copy(settings->json[id]);
            json_object_update(value, tenant->settings.json[id]);
        }
        settings->values[id] = tenant->settings.values[id];
        settings->json[id] = value;
    }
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
