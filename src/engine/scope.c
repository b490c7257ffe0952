#include "engine/scope.h"

#include <string.h>

#include "base/text.h"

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

json_t *scope_setting(struct scope *scope, enum setting_id id)
{
    scope->needs_labels |= (scope->unsure_settings >> id) & 1;
    return scope->settings.json[id];
}

bool scope_is_on(struct scope *scope, enum setting_id id)
{
    const json_t *value = scope_setting(scope, id);
    return json_is_true(value);
}

bool scope_may_set(const struct scope *scope, enum setting_id id)
{
    return scope->settings.json[id] || (scope->unsure_settings >> id) & 1;
}

rule_set scope_rules(const struct scope *scope, enum mode least)
{
    return rules_at_least(&scope->settings, least) | scope->unsure_modes;
}

void facts_set_user(struct facts *facts, const char *user)
{
    static const char account_prefix[] = "system:serviceaccount:";
    facts->user = user;
    facts->groups = (struct list){0};
    list_add(&facts->groups, "system:authenticated");
    if (text_starts(user, "system:node:"))
        list_add(&facts->groups, "system:nodes");
    if (text_starts(user, account_prefix)) {
        const char *namespace = user + strlen(account_prefix);
        list_add(&facts->groups, "system:serviceaccounts");
        list_add(&facts->groups, text_format("system:serviceaccounts:%s",
                                             text_copy(namespace, strcspn(namespace, ":"))));
    }
}
