/* A profile is judged alone, by the same rules and grants as a pod. One that passes can neither get
 * a pod refused nor give it more than the grants allow. */
#include "engine/trial.h"

#include "base/glob.h"
#include "engine/edit.h"

/* A profile needs a grant for these whatever their mode. */
#define ALWAYS_GRANTED (RULE_BIT(RULE_PRIVILEGED) | RULE_BIT(RULE_HOST_PATH))

static const char *describe(const struct violation *violation)
{
    const char *rule = rule_names[violation->rule];
    if (violation->rule == RULE_PRIVILEGED || !*violation->value)
        return rule;
    return text_format("%s %s", rule,
                       text_quote(violation->host_path ? violation->host_path : violation->value));
}

static bool is_granted(struct edit *edit, const struct match *match, const char *account,
                       struct violation *violation)
{
    if (!violation->container)
        return grants_find(&edit->grants, account, violation) != NULL;
    LIST_EACH (const struct container, container, &match->containers) {
        violation->container = container;
        if (!grants_find(&edit->grants, account, violation))
            return false;
    }
    return true;
}

const char *vet_profile(struct edit *edit, const struct match *match, const char *account)
{
    const struct profile *profile = match->profile;
    if (profile->privileged &&
        text_is(member_text(member(edit->pod->spec, "os"), "name"), "windows"))
        return "a Windows pod cannot be privileged";

    rule_set rules = rules_at_least(&edit->scope->settings, MODE_ENFORCE) | ALWAYS_GRANTED;
    struct inspection inspection = {edit->scope, profile->declared, .requester = edit->pod};
    struct list violations = rules_inspect(inspection, rules);
    LIST_EACH (struct violation, violation, &violations)
        if (!is_granted(edit, match, account, violation))
            return text_format("service account %s has no grant for %s; %s", text_quote(account),
                               describe(violation),
                               grants_advise(&edit->grants, account, violation));
    return NULL;
}

static bool may_share_namespace(const struct profile *profile, const struct list *namespaces)
{
    if (!profile->namespaces.given)
        return namespaces->count > 0;
    LIST_EACH (const char, own, &profile->namespaces.patterns)
        LIST_EACH (const char, other, namespaces)
            if (glob_overlap(own, other))
                return true;
    return false;
}

static rule_set enforced_throughout(const struct policy *policy, const struct profile *profile)
{
    rule_set rules = rules_at_least(&policy->settings, MODE_ENFORCE);
    LIST_EACH (const struct tenant, tenant, &policy->tenants)
        if (may_share_namespace(profile, &tenant->namespaces))
            rules &= ~tenant->sets_modes | rules_at_least(&tenant->settings, MODE_ENFORCE);
    /* Whether this one is broken depends on the pod's own requests. */
    return rules & ~RULE_BIT(RULE_GPU_TOLERATION);
}

static bool could_be_granted(const struct scope *scope, const struct profile *profile,
                             const struct violation *violation)
{
    LIST_EACH (const struct grant, grant, &scope->policy->grants)
        if (grant_allows(grant, violation) && !grant_has_expired(grant, scope->now) &&
            may_share_namespace(profile, &grant->namespaces) &&
            (*profile->account ? glob_match_any(&grant->accounts, profile->account)
                               : grant->accounts.count > 0))
            return true;
    return false;
}

const char *vet_always_skipped(const struct policy *policy, const struct profile *profile,
                               time_t now)
{
    struct scope scope = {policy, "", now, policy->settings};
    struct list violations = rules_inspect((struct inspection){&scope, profile->declared},
                                           enforced_throughout(policy, profile) | ALWAYS_GRANTED);
    LIST_EACH (const struct violation, violation, &violations)
        if (!could_be_granted(&scope, profile, violation))
            return text_format("no grant in its namespaces allows %s%s%s", describe(violation),
                               *profile->account ? " to its account " : "", profile->account);
    return NULL;
}
