#include "analysis/lint/profiles.h"

#include "analysis/lint/stand_ins.h"
#include "base/arena.h"
#include "base/glob.h"
#include "engine/gpu.h"
#include "engine/vetting.h"

static bool takes_all(const struct profile *profile)
{
    return text_is(node_text(node_get(profile->origin, "match"), "containers"), "all");
}

static bool is_empty(const struct node *list)
{
    return list && list->items.count == 0;
}

/* Whatever the namespace. */
static const char *why_no_pod_matches(const struct profile *profile)
{
    if (is_empty(profile->match[MATCH_RESOURCES]) && !takes_all(profile))
        return "match.resources is empty";
    if (is_empty(profile->match[MATCH_IMAGES]))
        return "match.images is empty";
    if (profile->match[MATCH_UNLESS_NODE_LABELS])
        LIST_EACH (const struct node, key, &profile->match[MATCH_UNLESS_NODE_LABELS]->items)
            if (node_get(profile->match[MATCH_NODE_LABELS], key->text))
                return text_format("%s is in both nodeLabels and unlessNodeLabels", key->text);
    return NULL;
}

static const struct namespaces *reach_of(const struct profile *profile)
{
    return profile->match[MATCH_NAMESPACES] ? profile->namespaces : NULL;
}

static bool lint_reach(struct lint *lint, const struct profile *profile)
{
    const struct namespaces *reach = reach_of(profile), *exempt = lint->policy->exempt_namespaces;
    const struct node *origin =
        lint_later(lint, profile->origin, lint_set_facts(lint, profile->namespaces)->changed);
    const char *first = lint_first_stand_in(reach)->name;
    const char *why = why_no_pod_matches(profile);
    if (why) {
        origin = profile->origin;
    } else if (reach && !reach->has_members) {
        why = "match.namespaces is empty";
    } else if (lint_set_holds(lint, exempt, first) &&
               (!reach || lint_holds_all(lint, exempt, reach))) {
        why = reach ? "all its namespaces are exempt" : "every namespace is exempt";
        origin = lint_later(lint, origin, lint_find_holder(lint, exempt, first));
    }
    if (why)
        lint_report(lint, "profile-never-applies", origin,
                    text_format("profile \"%s\" can never apply: %s", profile->name, why));
    return !why;
}

static bool could_be_granted(struct lint *lint, const struct profile *profile,
                             const struct list *grants, const struct violation *violation)
{
    LIST_EACH (const struct grant, grant, grants)
        if (grant_allows(grant, violation) && !grant_has_expired(grant, lint->now) &&
            (*profile->account ? glob_match_any(&grant->accounts, profile->account)
                               : grant->accounts.count > 0) &&
            lint_may_share(lint, reach_of(profile), grant->namespaces))
            return true;
    return violation->excuse && could_be_granted(lint, profile, grants, violation->excuse);
}

/* The last entry to replace or disable a grant that came in the same file as `origin`. */
static const struct node *find_override(struct lint *lint, const struct node *origin)
{
    if (lint->overridden == origin->file)
        return lint->override;
    const struct node *last = NULL;
    struct map names = {0};
    LIST_EACH (const struct node, document, &lint->policy->documents)
        LIST_EACH (const struct node, entry, node_items(document, "grants")) {
            const char *name = node_text(entry, "name");
            if (*name && text_is(entry->file, origin->file))
                set_add(&names, name);
            else if (map_get(&names, name))
                last = entry;
        }
    lint->overridden = origin->file;
    lint->override = last;
    return last;
}

/* What the profile's additions break there, besides its `needs`. */
static struct list broken_in(struct scope *scope, const struct profile *profile)
{
    const struct policy *policy = scope->policy;
    return rules_inspect((struct inspection){scope, profile->sample, .requester = policy->blank},
                         lint_enforced(&scope->settings) & ~policy->power_rules);
}

static bool stands_in(struct scope scope, const struct profile *profile, const char *identity)
{
    struct map broken = violations_identify(broken_in(&scope, profile));
    return map_get(&broken, identity) != NULL;
}

static bool speaks_of(const struct tenant *tenant, enum rule_id rule)
{
    bool speaks = tenant->sets_modes & RULE_BIT(rule);
    for (enum setting_id id = 0; id < SETTING_COUNT && !speaks; id++)
        speaks = setting_rules[id] == rule && tenant->settings.json[id];
    return speaks;
}

/* Whether it stands in each of the profile's namespaces, whichever tenant entry is added. */
static bool stands_everywhere(struct lint *lint, const struct profile *profile,
                              const struct scope *first, const struct violation *violation)
{
    const char *identity = violation_identify(violation);
    struct list stand_ins = lint_stand_ins(profile->namespaces);
    struct arena_mark mark = arena_mark();
    bool stands = true;
    for (size_t i = 1; i < stand_ins.count && stands; i++) {
        stands = stands_in(lint_scope(lint, list_at(&stand_ins, i)), profile, identity);
        arena_rewind(mark);
    }
    size_t next = 0;
    LIST_EACH (const struct tenant, tenant, &lint->policy->tenants) {
        bool is_applied = tenant == list_at(&first->tenants, next);
        next += is_applied;
        if (!stands || is_applied || !speaks_of(tenant, violation->rule) ||
            tenant_has_expired(tenant, lint->now) ||
            !lint_may_share(lint, reach_of(profile), tenant->namespaces))
            continue;
        struct scope scope = *first;
        tenant_apply(tenant, &scope.settings);
        stands = stands_in(scope, profile, identity);
        arena_rewind(mark);
    }
    return stands;
}

static bool has_no_grant(struct lint *lint, const struct profile *profile, const struct list *near,
                         const struct violation *violation)
{
    return !could_be_granted(lint, profile, near, violation) &&
           !could_be_granted(lint, profile, &lint->policy->grants, violation);
}

/* The namespace's own label may well be the one that the profile adds. */
static bool rests_on_labels(const struct scope *scope, const struct violation *violation)
{
    return violation->rule == RULE_LABEL &&
           member(member(scope->settings.json[SETTING_LABELS], violation->allowance->key),
                  "fromNamespaceLabel");
}

static const struct violation *find_obstacle(struct lint *lint, const struct profile *profile,
                                             struct scope *scope)
{
    struct list near = scope_grants(scope);
    LIST_EACH (const struct violation, need, &profile->needs)
        if (has_no_grant(lint, profile, &near, need))
            return need;
    struct list broken = broken_in(scope, profile);
    LIST_EACH (const struct violation, violation, &broken)
        if (!rests_on_labels(scope, violation) && has_no_grant(lint, profile, &near, violation) &&
            stands_everywhere(lint, profile, scope, violation))
            return violation;
    return NULL;
}

static void lint_skipping(struct lint *lint, const struct profile *profile)
{
    struct scope scope = lint_scope(lint, lint_first_stand_in(reach_of(profile)));
    const struct violation *violation = find_obstacle(lint, profile, &scope);
    const struct allowance *allowance = violation ? violation->allowance : NULL;
    if (!violation || (violation->rule == RULE_PRIORITY_CLASS && !allowance)) /* said below */
        return;
    const struct node *cause = allowance ? scope.settings.values[allowance->setting]
                                         : find_override(lint, profile->origin);
    if (!cause && !(lint->policy->power_rules & RULE_BIT(violation->rule)))
        cause = lint_mode_origin(lint, violation->rule);
    lint_report(
        lint, "profile-always-skipped", lint_later(lint, profile->origin, cause),
        text_format(
            "profile \"%s\" would always be skipped: %s%s%s in its namespaces allows %s%s%s",
            profile->name, allowance ? "neither " : "no grant",
            allowance ? setting_keys[allowance->setting] : "", allowance ? " nor a grant" : "",
            vetting_describe(violation), *profile->account ? " to its account " : "",
            profile->account));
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

static void lint_idle_keys(struct lint *lint, const struct profile *profile, const char *subject)
{
    const struct node *add = node_get(profile->origin, "add");
    struct list faults = {0};
    if (!add || add->pairs.values.count == 0)
        list_add(&faults, "adds nothing");
    if (profile->add[ADDITION_IMAGE_USER] && !profile->add[ADDITION_PRIVILEGE])
        list_add(&faults, "sets runAsImageUser, which does nothing without privileged");
    if (profile->add[ADDITION_CAPABILITIES] && profile->add[ADDITION_PRIVILEGE])
        list_add(&faults, "adds capabilities, which a privileged container has already");
    if (text_is(node_text(add, "schedulerName"), "default-scheduler"))
        list_add(&faults, "sets schedulerName to default-scheduler, the only one that it replaces");
    if (profile->match[MATCH_RESOURCES] && takes_all(profile))
        list_add(&faults, "sets match.resources, which does nothing with containers: all");
    LIST_EACH (const char, fault, &faults)
        lint_report(lint, "no-effect", profile->origin, text_format("%s %s", subject, fault));
}

static bool may_have_own_pool(struct lint *lint, const struct profile *profile)
{
    struct scope near = lint_scope(lint, lint_first_stand_in(reach_of(profile)));
    if (near.settings.values[SETTING_POOL] != lint->policy->settings.values[SETTING_POOL])
        return true;
    LIST_EACH (const struct tenant, tenant, &lint->policy->tenants)
        if (tenant->settings.values[SETTING_POOL] &&
            lint_may_share(lint, reach_of(profile), tenant->namespaces))
            return true;
    return false;
}

/* Only where every one of its namespaces has the policy's own pool. */
static void lint_pool(struct lint *lint, const struct profile *profile, const char *subject)
{
    const struct settings *settings = &lint->policy->settings;
    MEMBER_EACH (key, value, profile->add[ADDITION_NODE_SELECTOR]) {
        const json_t *allowed = member(settings->json[SETTING_POOL], key);
        if (allowed && !json_holds(allowed, value) &&
            lint_enforced(settings) & RULE_BIT(RULE_GPU_POOL) && !may_have_own_pool(lint, profile))
            lint_report(
                lint, "outside-pool",
                lint_later(lint, profile->origin, settings->values[SETTING_POOL]),
                text_format(
                    "%s selects %s=%s, which is outside gpuPool, so it is skipped for GPU pods "
                    "that have no grant",
                    subject, key, json_string_value(value)));
    }
}

void lint_profile(struct lint *lint, const struct profile *profile)
{
    const struct node *origin = profile->origin;
    const char *subject = text_format("profile \"%s\"", profile->name);
    const char *priority = node_text(node_get(origin, "add"), "priorityClassName");
    if (lint_reach(lint, profile))
        lint_skipping(lint, profile);
    lint_idle_keys(lint, profile, subject);
    lint_pool(lint, profile, subject);
    lint_images(lint, text_format("%s has", subject), profile->match[MATCH_IMAGES], true);
    if (text_starts(priority, "system-"))
        lint_report(
            lint, "system-priority", origin,
            text_format("%s gives pods the class %s, with which they can evict the cluster's own; "
                        "where priorityClass is enforced, it is skipped without a grant",
                        subject, priority));
    bool is_for_granted_images =
        profile->match[MATCH_IMAGES] && reach_of(profile) &&
        (lint_enforced_in(lint, profile->namespaces) & RULE_BIT(RULE_GPU_BYPASS));
    if (exposes_gpus(profile) && !profile->add[ADDITION_PRIVILEGE] && !is_for_granted_images)
        lint_report_unless_preset(
            lint, "visible-devices-added", origin,
            text_format("%s adds " VISIBLE_DEVICES " to unprivileged containers; it overrides "
                        "the device plugin and can expose every GPU of the node",
                        subject));
    if (*profile->account)
        lint_wildcards(lint, origin, text_format("%s assigns an account in", subject),
                       profile->namespaces);
}
