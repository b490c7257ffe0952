#include "analysis/lint/profiles.h"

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

static bool is_all_exempt(const struct policy *policy, const struct list *names)
{
    LIST_EACH (const char, name, names)
        if (!policy_exempts(policy, name))
            return false;
    return true;
}

static bool lint_reach(struct lint *lint, const struct profile *profile)
{
    const struct node *origin =
        lint_later(lint, profile->origin, lint_set_facts(lint, profile->namespaces)->changed);
    struct arena_mark mark = arena_mark();
    struct list names = profile->match[MATCH_NAMESPACES] ? namespaces_names(profile->namespaces)
                                                         : list_of((const char *[]){"*", NULL});
    bool is_exempt = is_all_exempt(lint->policy, &names);
    const char *first = list_at(&names, 0);
    arena_rewind(mark);
    const char *why = why_no_pod_matches(profile);
    if (why) {
        origin = profile->origin;
    } else if (lint_set_facts(lint, profile->namespaces)->has_selector) {
        return true;
    } else if (names.count == 0) {
        why = "match.namespaces is empty";
    } else if (is_exempt) {
        why = profile->match[MATCH_NAMESPACES] ? "all its namespaces are exempt"
                                               : "every namespace is exempt";
        origin = lint_later(lint, origin,
                            lint_find_holder(lint, lint->policy->exempt_namespaces, first));
    }
    if (why)
        lint_report(lint, "profile-never-applies", origin,
                    text_format("profile \"%s\" can never apply: %s", profile->name, why));
    return !why;
}

static const struct namespaces *reach_of(const struct profile *profile)
{
    return profile->match[MATCH_NAMESPACES] ? profile->namespaces : NULL;
}

static bool could_be_granted(struct lint *lint, const struct profile *profile,
                             const struct violation *violation)
{
    LIST_EACH (const struct grant, grant, &lint->policy->grants)
        if (grant_allows(grant, violation) && !grant_has_expired(grant, lint->now) &&
            (*profile->account ? glob_match_any(&grant->accounts, profile->account)
                               : grant->accounts.count > 0) &&
            lint_may_share(lint, reach_of(profile), grant->namespaces))
            return true;
    return false;
}

/* The last entry to replace or disable a grant that came in the same file as `origin`. */
static const struct node *find_override(const struct lint *lint, const struct node *origin)
{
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
    return last;
}

static void lint_grants_of(struct lint *lint, const struct profile *profile)
{
    const struct policy *policy = lint->policy;
    rule_set enforced = rules_at_least(&policy->settings, MODE_ENFORCE);
    LIST_EACH (const struct tenant, tenant, &policy->tenants) {
        rule_set relaxed = tenant->sets_modes & ~rules_at_least(&tenant->settings, MODE_ENFORCE);
        if ((enforced & relaxed) && lint_may_share(lint, reach_of(profile), tenant->namespaces))
            enforced &= ~relaxed;
    }
    struct facts nowhere = {""};
    struct scope scope = scope_of(policy, &nowhere);
    struct list violations =
        rules_inspect((struct inspection){&scope, profile->sample}, enforced | policy->power_rules);
    LIST_EACH (const struct violation, violation, &violations) {
        if (could_be_granted(lint, profile, violation))
            continue;
        const struct node *cause = find_override(lint, profile->origin);
        if (!cause && !(policy->power_rules & RULE_BIT(violation->rule)))
            cause = lint_mode_origin(lint, violation->rule);
        lint_report(
            lint, "profile-always-skipped", lint_later(lint, profile->origin, cause),
            text_format("profile \"%s\" would always be skipped: no grant in its namespaces "
                        "allows %s%s%s",
                        profile->name, vetting_describe(violation),
                        *profile->account ? " to its account " : "", profile->account));
        return;
    }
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

/* Only where every one of its namespaces has the policy's own pool. */
static void lint_pool(struct lint *lint, const struct profile *profile, const char *subject)
{
    const struct settings *settings = &lint->policy->settings;
    if (!profile->add[ADDITION_NODE_SELECTOR] || settings->modes[RULE_GPU_POOL] != MODE_ENFORCE)
        return;
    LIST_EACH (const struct tenant, tenant, &lint->policy->tenants)
        if (tenant->settings.values[SETTING_POOL] &&
            lint_may_share(lint, reach_of(profile), tenant->namespaces))
            return;
    MEMBER_EACH (key, value, profile->add[ADDITION_NODE_SELECTOR]) {
        const json_t *allowed = member(settings->json[SETTING_POOL], key);
        if (allowed && !json_holds(allowed, value))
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
        lint_grants_of(lint, profile);
    lint_idle_keys(lint, profile, subject);
    lint_pool(lint, profile, subject);
    if (text_starts(priority, "system-"))
        lint_report(
            lint, "system-priority", origin,
            text_format("%s gives pods the class %s, with which they can evict the cluster's own",
                        subject, priority));
    bool is_for_granted_images =
        profile->match[MATCH_IMAGES] && reach_of(profile) &&
        (lint_set_facts(lint, profile->namespaces)->enforced & RULE_BIT(RULE_GPU_BYPASS));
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
