#include "engine/scope.h"

#include <string.h>

#include "base/text.h"
#include "k8s/selector.h"

static void settle(struct scope *scope, const struct pod *pod)
{
    scope->tenants = (struct list){0};
    scope->settings = scope->policy->settings;
    scope->unsure_modes = scope->unsure_settings = 0;
    LIST_EACH (const struct tenant, tenant, &scope->candidates) {
        if (tenant_has_expired(tenant, scope->facts->now) ||
            (tenant->pods && (!pod || selector_mismatch(tenant->pods, NULL, pod_labels(pod)))))
            continue;
        if (scope_membership(scope, tenant->namespaces) == INSIDE) {
            tenant_apply(tenant, &scope->settings);
            list_add(&scope->tenants, tenant);
        } else {
            scope->unsure_modes |= tenant->sets_modes;
            scope->unsure_settings |= tenant->sets_settings;
        }
    }
    memset(scope->at_least, 0, sizeof scope->at_least);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        scope->at_least[scope->settings.modes[rule]] |= RULE_BIT(rule);
    for (enum mode mode = MODE_ENFORCE; mode > MODE_IGNORE; mode--)
        scope->at_least[mode - 1] |= scope->at_least[mode];
}

struct scope scope_of(const struct policy *policy, const struct facts *facts)
{
    struct scope scope = {policy, facts};
    scope.memberships =
        namespaces_place_in(&policy->sets, facts->namespace, facts->labels, &scope.sets);
    scope.candidates = entry_index_find(&policy->tenant_index, &scope.sets);
    settle(&scope, NULL);
    return scope;
}

void scope_take_pod(struct scope *scope, const struct pod *pod)
{
    bool differs = false;
    size_t applied = 0;
    LIST_EACH (const struct tenant, tenant, &scope->candidates) {
        bool was_applied = tenant == list_at(&scope->tenants, applied);
        applied += was_applied;
        differs |=
            tenant->pods &&
            (was_applied == (selector_mismatch(tenant->pods, NULL, pod_labels(pod)) != NULL) ||
             scope_membership(scope, tenant->namespaces) == UNSURE);
    }
    if (differs)
        settle(scope, pod);
}

struct list scope_profiles(const struct scope *scope)
{
    return entry_index_find(&scope->policy->profile_index, &scope->sets);
}

struct list scope_grants(const struct scope *scope)
{
    return entry_index_find(&scope->policy->grant_index, &scope->sets);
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

bool scope_would_enforce(struct scope *scope, enum rule_id rule)
{
    return scope_mode(scope, rule) == MODE_ENFORCE || scope->settings.on_trial & RULE_BIT(rule);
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

json_t *scope_quota(struct scope *scope)
{
    json_t *quota = scope_setting(scope, SETTING_QUOTA);
    return quota && !scope->policy->is_trial &&
                   !scope_is_in(scope, scope->policy->exempt_namespaces)
               ? quota
               : NULL;
}

bool scope_may_set(const struct scope *scope, enum setting_id id)
{
    return scope->settings.json[id] || (scope->unsure_settings >> id) & 1;
}

rule_set scope_rules(const struct scope *scope, enum mode least)
{
    return scope->at_least[least] | scope->unsure_modes;
}

rule_set scope_rules_to_enforce(const struct scope *scope)
{
    return scope_rules(scope, MODE_ENFORCE) | scope->settings.on_trial;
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
