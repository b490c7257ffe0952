#include "analysis/lint/profiles.h"

#include "base/arena.h"
#include "base/glob.h"
#include "engine/gpu.h"
#include "engine/trial.h"

static bool takes_all(const struct profile *profile)
{
    return text_is(node_text(node_get(profile->origin, "match"), "containers"), "all");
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
    const struct node *resources = profile->match[MATCH_RESOURCES];
    const struct node *origin =
        lint_later(lint, profile->origin, lint_set_facts(lint, profile->namespaces)->changed);
    struct arena_mark mark = arena_mark();
    struct list names = profile->match[MATCH_NAMESPACES] ? namespaces_names(profile->namespaces)
                                                         : list_of((const char *[]){"*", NULL});
    bool is_exempt = is_all_exempt(lint->policy, &names);
    const char *first = list_at(&names, 0);
    arena_rewind(mark);
    const char *why = NULL;
    if (resources && resources->items.count == 0 && !takes_all(profile)) {
        why = "match.resources is empty";
        origin = profile->origin;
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
        rules_inspect((struct inspection){&scope, profile->trial}, enforced | policy->tried_rules);
    LIST_EACH (const struct violation, violation, &violations) {
        if (could_be_granted(lint, profile, violation))
            continue;
        const struct node *cause = find_override(lint, profile->origin);
        if (!cause && !(policy->tried_rules & RULE_BIT(violation->rule)))
            cause = lint_mode_origin(lint, violation->rule);
        lint_report(
            lint, "profile-always-skipped", lint_later(lint, profile->origin, cause),
            text_format("profile \"%s\" would always be skipped: no grant in its namespaces "
                        "allows %s%s%s",
                        profile->name, trial_describe(violation),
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

void lint_profile(struct lint *lint, const struct profile *profile)
{
    const struct node *origin = profile->origin;
    const struct node *add = node_get(origin, "add");
    const char *subject = text_format("profile \"%s\"", profile->name);
    if (lint_reach(lint, profile))
        lint_grants_of(lint, profile);
    if (!add || add->pairs.values.count == 0)
        lint_report(lint, "no-effect", origin, text_format("%s adds nothing", subject));
    if (profile->add[ADDITION_IMAGE_USER] && !profile->add[ADDITION_PRIVILEGE])
        lint_report(
            lint, "no-effect", origin,
            text_format("%s sets runAsImageUser, which does nothing without privileged", subject));
    if (takes_all(profile) && profile->match[MATCH_RESOURCES])
        lint_report(lint, "no-effect", origin,
                    text_format("%s sets match.resources, which does nothing with containers: all",
                                subject));
    bool is_for_granted_images =
        profile->match[MATCH_IMAGES] && reach_of(profile) &&
        (lint_set_facts(lint, profile->namespaces)->enforced & RULE_BIT(RULE_GPU_BYPASS));
    if (exposes_gpus(profile) && !profile->add[ADDITION_PRIVILEGE] && !is_for_granted_images)
        lint_report(lint, "visible-devices-added", origin,
                    text_format("%s adds " VISIBLE_DEVICES
                                " to unprivileged containers; it overrides "
                                "the device plugin and can expose every GPU of the node",
                                subject));
    if (*profile->account)
        lint_wildcards(lint, origin, text_format("%s assigns an account in", subject),
                       profile->namespaces);
}
