#include "analysis/lint/tenants.h"

#include "analysis/lint/amount.h"
#include "analysis/lint/settings.h"
#include "analysis/lint/stand_ins.h"
#include "base/arena.h"
#include "engine/rules/rule.h"
#include "k8s/selector.h"

/* Whether `later` sets again all that `tenant` sets. */
static bool sets_all_of(const struct tenant *later, const struct tenant *tenant)
{
    if (tenant->sets_settings & ~later->sets_settings || tenant->sets_modes & ~later->sets_modes)
        return false;
    /* Where `later` only raises a mode, the earlier one may still show. */
    if (tenant->sets_modes & later->only_raises & ~lint_enforced(&later->settings))
        return false;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const json_t *own = tenant->settings.json[id], *theirs = later->settings.json[id];
        if (!own || setting_is_whole[id] || json_is_null(theirs))
            continue;
        if (json_is_null(own))
            return false;
        MEMBER_EACH (key, value, own)
            if (!member_exists(theirs, key))
                return false;
    }
    return true;
}

static bool shadows(struct lint *lint, const struct tenant *later, const struct tenant *tenant)
{
    return (!later->pods || json_equal(later->pods, tenant->pods)) &&
           (!*later->last_day || (*tenant->last_day && later->expiry >= tenant->expiry)) &&
           sets_all_of(later, tenant) &&
           lint_holds_all(lint, later->namespaces, tenant->namespaces);
}

static void lint_shadow(struct lint *lint, const struct tenant *tenant, const struct scope *scope)
{
    bool is_later = false;
    LIST_EACH (const struct tenant, other, &scope->candidates) {
        if (is_later && shadows(lint, other, tenant)) {
            lint_report(lint, "shadowed-tenant", tenant->origin,
                        text_format("tenant entry \"%s\" does nothing: \"%s\" (%s) comes later and "
                                    "sets all that it sets; remove it, or put it last",
                                    tenant->name, other->name, node_place(other->origin)));
            return;
        }
        is_later |= other == tenant;
    }
}

/* Whether `value` admits what `held` does not. Either is NULL for no limit. */
static bool is_looser(enum setting_id id, const json_t *value, const json_t *held)
{
    if (!held || json_is_false(held) || json_equal(value, held))
        return false;
    if (member(held, "oneOf") && member(value, "value") && id == SETTING_LABELS)
        return !rule_list_matches(member(held, "oneOf"), member_text(value, "value"));
    JSON_EACH (item, value)
        if (!rule_list_matches(held, json_string_value(item)))
            return true;
    MEMBER_EACH (key, each, held)
        if (is_looser(id, member(value, key), each))
            return true;
    if (json_is_array(value) || json_is_object(value))
        return false;
    return !value || json_is_boolean(value) || id == SETTING_LABELS ||
           setting_amount(id, value) > setting_amount(id, held);
}

/* To choose pods by the very label that is lifted is to list the values that it may have. */
static bool lists_label_values(const struct tenant *tenant)
{
    struct list keys = selector_keys(tenant->pods);
    const json_t *labels = tenant->settings.json[SETTING_LABELS];
    return keys.count == 1 && json_object_size(labels) == 1 &&
           member_exists(labels, list_at(&keys, 0));
}

/* The name of a setting or rule that the entry's pods are held to less than others, or NULL. */
static const char *find_loosened(const struct tenant *tenant, const struct scope *scope)
{
    struct settings theirs = scope->policy->settings;
    size_t next = 0;
    LIST_EACH (const struct tenant, each, &scope->candidates) {
        bool is_for_all = each == list_at(&scope->tenants, next);
        next += is_for_all;
        if (is_for_all || each == tenant)
            tenant_apply(each, &theirs);
    }
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (id != SETTING_HELP && !(id == SETTING_LABELS && lists_label_values(tenant)) &&
            is_looser(id, theirs.json[id], scope->settings.json[id]))
            return setting_keys[id];
    struct list relaxed = rule_set_names(lint_enforced(&scope->settings) & ~lint_enforced(&theirs));
    return list_at(&relaxed, 0);
}

static void lint_pods(struct lint *lint, const struct tenant *tenant)
{
    struct list stand_ins = lint_stand_ins(tenant->namespaces);
    const char *loosened = NULL;
    for (size_t i = 0; i < stand_ins.count && !loosened; i++) {
        struct arena_mark mark = arena_mark();
        struct scope scope = lint_scope(lint, list_at(&stand_ins, i));
        loosened = find_loosened(tenant, &scope);
        arena_rewind(mark);
    }
    if (loosened)
        lint_report(lint, "pods-loosen-limit", tenant->origin,
                    text_format("tenant entry \"%s\" loosens %s for pods labelled %s, and any "
                                "tenant can set such labels; give the namespace the looser value, "
                                "and use pods to tighten it",
                                tenant->name, loosened, selector_describe(tenant->pods)));
}

void lint_tenant(struct lint *lint, const struct tenant *tenant)
{
    const struct namespaces *untrusted = tenant->namespaces->untrusted;
    if (tenant_has_expired(tenant, lint->now)) {
        lint_report(
            lint, "expired-tenant", tenant->origin,
            text_format("tenant entry \"%s\" expired after %s", tenant->name, tenant->last_day));
        return;
    }
    if (untrusted)
        lint_report(
            lint, "untrusted-labels", lint_later(lint, tenant->origin, untrusted->origin),
            text_format(
                "a tenant entry rests on the labels of \"@%s\", which is not labelsTrusted: a "
                "tenant who can label a namespace can leave or join it",
                untrusted->name));
    struct scope scope = lint_scope(lint, lint_first_stand_in(tenant->namespaces));
    lint_tenant_settings(lint, tenant, scope.settings);
    if (tenant->sets_modes || tenant->sets_settings)
        lint_shadow(lint, tenant, &scope);
    if (tenant->pods)
        lint_pods(lint, tenant);
}
