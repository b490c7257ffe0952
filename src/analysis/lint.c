#include "analysis/lint.h"

#include <string.h>

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"
#include "engine/gpu.h"
#include "engine/trial.h"

struct lint {
    const struct policy *policy;
    time_t now;
    struct list findings;
};

static void report(struct lint *lint, const char *check, const struct node *origin,
                   const char *message)
{
    struct finding *finding = ARENA_NEW(struct finding);
    *finding = (struct finding){check, origin ? node_place(origin) : "", message};
    list_add(&lint->findings, finding);
}

static void lint_wildcards(struct lint *lint, const struct node *origin, const char *subject,
                           const struct namespaces *namespaces)
{
    if (lint->policy->sets.patterns.count == 0)
        return;
    struct list names = namespaces_names(namespaces);
    LIST_EACH (const char, namespace, &names)
        if (strchr(namespace, '*'))
            report(lint, "wildcard-namespace", origin,
                   text_format("%s the wildcard namespace \"%s\": tenants must not be able to "
                               "create a namespace that matches",
                               subject, namespace));
}

static void lint_exemptions(struct lint *lint)
{
    const struct policy *policy = lint->policy;
    const struct list *entries = node_items(node_get(policy->merged, "exempt"), "namespaces");
    lint_wildcards(lint, list_at(entries, 0), "exempt.namespaces holds", policy->exempt_namespaces);
    if (!policy_exempts(policy, "kube-system"))
        report(lint, "kube-system-not-exempt", NULL,
               "kube-system is not exempt, so the cluster's own privileged pods may be refused; "
               "add it to exempt.namespaces, or lay this policy over a preset");
}

static const char *find_exempt_controller(const struct policy *policy)
{
    static const char *const groups[] = {"system:authenticated", "system:serviceaccounts",
                                         "system:serviceaccounts:kube-system", NULL};
    for (const char *const *group = groups; *group; group++)
        if (glob_match_any(&policy->exempt_groups, *group))
            return *group;
    for (const struct kind *kind = kinds; kind->name; kind++)
        if (kind->controller && glob_match_any(&policy->exempt_users, kind->controller))
            return kind->controller;
    return NULL;
}

static void lint_controllers(struct lint *lint)
{
    const char *identity = find_exempt_controller(lint->policy);
    if (identity)
        report(lint, "controller-exempt", NULL,
               text_format("%s is exempt, and the pods of every tenant's workloads are created "
                           "under that name",
                           identity));
}

static void lint_hiding(struct lint *lint, const struct settings *settings,
                        const struct node *origin)
{
    const struct node *hide = settings->values[SETTING_HIDE_GPUS];
    if (hide && json_is_true(hide->value) && settings->modes[RULE_GPU_BYPASS] != MODE_ENFORCE)
        report(lint, "hiding-without-bypass", origin,
               "hideUnrequestedGPUs is on but gpuBypass is not enforced, so a pod can "
               "set " VISIBLE_DEVICES " itself");
}

static void lint_settings(struct lint *lint)
{
    const struct policy *policy = lint->policy;
    lint_hiding(lint, &policy->settings, node_get(policy->merged, "hideUnrequestedGPUs"));
    LIST_EACH (const struct tenant, tenant, &policy->tenants) {
        struct settings settings = policy->settings;
        tenant_apply(tenant, &settings);
        if (tenant->settings.values[SETTING_HIDE_GPUS] ||
            (tenant->sets_modes & RULE_BIT(RULE_GPU_BYPASS)))
            lint_hiding(lint, &settings, tenant->origin);
    }
}

static bool takes_all(const struct profile *profile)
{
    return text_is(node_text(node_get(profile->origin, "match"), "containers"), "all");
}

static const char *why_never_matched(const struct policy *policy, const struct profile *profile)
{
    const struct node *resources = profile->match[MATCH_RESOURCES];
    if (resources && resources->items.count == 0 && !takes_all(profile))
        return "match.resources is empty";
    if (!profile->match[MATCH_NAMESPACES])
        return policy_exempts(policy, "*") ? "every namespace is exempt" : NULL;
    struct list names = namespaces_names(profile->namespaces);
    LIST_EACH (const char, namespace, &names)
        if (!policy_exempts(policy, namespace))
            return NULL;
    return names.count ? "all its namespaces are exempt" : "match.namespaces is empty";
}

static bool may_share_namespace(const struct profile *profile, const struct namespaces *set)
{
    if (!profile->match[MATCH_NAMESPACES] || profile->namespaces == set)
        return set->has_members;
    struct arena_mark mark = arena_mark();
    struct list own = namespaces_names(profile->namespaces);
    struct list others = namespaces_names(set);
    bool shared = false;
    LIST_EACH (const char, name, &own)
        LIST_EACH (const char, other, &others)
            shared = shared || glob_overlap(name, other);
    arena_rewind(mark);
    return shared;
}

static rule_set enforced_throughout(const struct policy *policy, const struct profile *profile)
{
    rule_set enforced = rules_at_least(&policy->settings, MODE_ENFORCE);
    LIST_EACH (const struct tenant, tenant, &policy->tenants)
        if (may_share_namespace(profile, tenant->namespaces))
            enforced &= ~tenant->sets_modes | rules_at_least(&tenant->settings, MODE_ENFORCE);
    return enforced;
}

static bool could_be_granted(const struct lint *lint, const struct profile *profile,
                             const struct violation *violation)
{
    LIST_EACH (const struct grant, grant, &lint->policy->grants)
        if (grant_allows(grant, violation) && !grant_has_expired(grant, lint->now) &&
            (*profile->account ? glob_match_any(&grant->accounts, profile->account)
                               : grant->accounts.count > 0) &&
            may_share_namespace(profile, grant->namespaces))
            return true;
    return false;
}

static const char *why_always_skipped(const struct lint *lint, const struct profile *profile)
{
    const struct policy *policy = lint->policy;
    struct scope scope = scope_of(policy, &(struct facts){""});
    struct list violations =
        rules_inspect((struct inspection){&scope, profile->trial},
                      enforced_throughout(policy, profile) | policy->tried_rules);
    LIST_EACH (const struct violation, violation, &violations)
        if (!could_be_granted(lint, profile, violation))
            return text_format("no grant in its namespaces allows %s%s%s",
                               trial_describe(violation),
                               *profile->account ? " to its account " : "", profile->account);
    return NULL;
}

static bool exposes_gpus(const struct profile *profile)
{
    JSON_EACH (variable, profile->add[ADDITION_VARIABLES]) {
        const char *value = member_text(variable, "value");
        if (text_is(member_text(variable, "name"), VISIBLE_DEVICES))
            return member(variable, "valueFrom") || (*value && !text_is(value, "void"));
    }
    return false;
}

static void lint_profile(struct lint *lint, const struct profile *profile)
{
    const struct node *origin = profile->origin;
    const struct node *add = node_get(origin, "add");
    const char *subject = text_format("profile \"%s\"", profile->name);
    const char *never = why_never_matched(lint->policy, profile);
    const char *skipped = never ? NULL : why_always_skipped(lint, profile);

    if (never)
        report(lint, "profile-never-applies", origin,
               text_format("%s can never apply: %s", subject, never));
    if (skipped)
        report(lint, "profile-always-skipped", origin,
               text_format("%s would always be skipped: %s", subject, skipped));
    if (!add || add->pairs.values.count == 0)
        report(lint, "no-effect", origin, text_format("%s adds nothing", subject));
    if (profile->add[ADDITION_IMAGE_USER] && !profile->add[ADDITION_PRIVILEGE])
        report(
            lint, "no-effect", origin,
            text_format("%s sets runAsImageUser, which does nothing without privileged", subject));
    if (takes_all(profile) && profile->match[MATCH_RESOURCES])
        report(lint, "no-effect", origin,
               text_format("%s sets match.resources, which does nothing with containers: all",
                           subject));
    if (exposes_gpus(profile) && !profile->add[ADDITION_PRIVILEGE])
        report(lint, "visible-devices-added", origin,
               text_format("%s adds " VISIBLE_DEVICES " to unprivileged containers; it overrides "
                           "the device plugin and can expose every GPU of the node",
                           subject));
    if (*profile->account)
        lint_wildcards(lint, origin, text_format("%s assigns an account in", subject),
                       profile->namespaces);
}

static bool is_enforced_in_all(const struct policy *policy, const struct namespaces *set,
                               enum rule_id rule)
{
    struct arena_mark mark = arena_mark();
    struct list names = namespaces_names(set);
    bool enforced = true;
    LIST_EACH (const char, namespace, &names) {
        struct arena_mark inner = arena_mark();
        enforced = enforced && scope_of(policy, &(struct facts){namespace}).settings.modes[rule] ==
                                   MODE_ENFORCE;
        arena_rewind(inner);
    }
    arena_rewind(mark);
    return enforced;
}

static void lint_narrowing(struct lint *lint, const struct grant *grant, const char *key,
                           enum rule_id rule)
{
    if (!node_get(grant->origin, key))
        return;
    if (!(grant->allowed & RULE_BIT(rule)))
        report(lint, "no-effect", grant->origin,
               text_format("grant \"%s\" lists %s but does not allow %s", grant->name, key,
                           rule_names[rule]));
    else if (!is_enforced_in_all(lint->policy, grant->namespaces, rule))
        report(lint, "narrowing-not-enforced", grant->origin,
               text_format("grant \"%s\" lists %s, but %s is not enforced there, so pods may use "
                           "others too",
                           grant->name, key, rule_names[rule]));
}

static void lint_grant(struct lint *lint, const struct grant *grant)
{
    if (grant_has_expired(grant, lint->now)) {
        report(lint, "expired-grant", grant->origin,
               text_format("grant \"%s\" expired after %s", grant->name, grant->last_day));
        return;
    }
    lint_wildcards(lint, grant->origin, text_format("grant \"%s\" holds in", grant->name),
                   grant->namespaces);
    lint_narrowing(lint, grant, "hostPaths", RULE_HOST_PATH);
    lint_narrowing(lint, grant, "capabilities", RULE_CAPABILITIES);
}

/* Either is most often a misspelling, which leaves the original in force. */
static void lint_names(struct lint *lint)
{
    const struct policy *policy = lint->policy;
    struct list used = {0};
    LIST_EACH (const struct namespaces, set, &policy->sets.named.values)
        if (set->is_used)
            list_add(&used, set->name);
    LIST_EACH (const struct pair, set, node_pairs(policy->merged, "namespaceSets"))
        if (!((const struct namespaces *)list_at(&policy->sets.named.values, set_at))->is_used)
            report(lint, "unused-set", set->key,
                   text_format("namespace set \"%s\" is never used%s", set->key->text,
                               text_suggest(set->key->text, &used)));
    LIST_EACH (const struct node, entry, &policy->oddities.unmatched_drops)
        report(lint, "nothing-disabled", entry,
               text_format("\"%s\" is disabled, but no earlier file has an entry of that name",
                           node_text(entry, "name")));
}

static void lint_order(struct lint *lint)
{
    const struct node *relaxed = lint->policy->oddities.relaxed_by_preset;
    if (relaxed)
        report(lint, "preset-order", relaxed,
               "a preset that comes later relaxes this mode; name the platform's preset first, "
               "then multi-tenant, then your files");
}

struct list policy_lint(const struct policy *policy, time_t now)
{
    struct lint lint = {.policy = policy, .now = now};
    lint_names(&lint);
    lint_order(&lint);
    lint_exemptions(&lint);
    lint_controllers(&lint);
    lint_settings(&lint);
    LIST_EACH (const struct profile, profile, &policy->profiles)
        lint_profile(&lint, profile);
    LIST_EACH (const struct grant, grant, &policy->grants)
        lint_grant(&lint, grant);
    return lint.findings;
}
