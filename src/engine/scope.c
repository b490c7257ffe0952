#include "engine/scope.h"

static void apply(struct scope *scope, const struct tenant *tenant, enum membership membership)
{
    uint32_t sets = 0;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        sets |= (uint32_t)(tenant->settings.values[id] != NULL) << id;
    if (membership == INSIDE) {
        tenant_apply(tenant, &scope->settings);
    } else {
        scope->unsure_modes |= tenant->sets_modes;
        scope->unsure_settings |= sets;
    }
}

struct scope scope_of(const struct policy *policy, const struct facts *facts)
{
    struct scope scope = {policy, facts,
                          .memberships =
                              namespaces_place(&policy->sets, facts->namespace, facts->labels),
                          .settings = policy->settings};
    LIST_EACH (const struct tenant, tenant, &policy->tenants)
        if (scope_membership(&scope, tenant->namespaces) != OUTSIDE)
            apply(&scope, tenant, scope_membership(&scope, tenant->namespaces));
    return scope;
}

bool scope_is_in(struct scope *scope, const struct namespaces *set)
{
    scope->needs_labels |= scope_membership(scope, set) == UNSURE;
    return scope_membership(scope, set) == INSIDE;
}

enum mode scope_mode(struct scope *scope, enum rule_id rule)
{
    scope->needs_labels |= (scope->unsure_modes & RULE_BIT(rule)) != 0;
    return scope->settings.modes[rule];
}

const struct node *scope_setting(struct scope *scope, enum setting_id id)
{
    scope->needs_labels |= (scope->unsure_settings >> id) & 1;
    return scope->settings.values[id];
}

bool scope_is_on(struct scope *scope, enum setting_id id)
{
    const struct node *value = scope_setting(scope, id);
    return value && json_is_true(value->value);
}

rule_set scope_rules(const struct scope *scope, enum mode least)
{
    return rules_at_least(&scope->settings, least) | scope->unsure_modes;
}
