#include "engine/judge.h"

#include "base/arena.h"
#include "engine/grants.h"

/* Whether an update starts code that was not running before. */
static bool runs_new_code(const struct pod *pod, const struct pod *old)
{
    if (pod->containers.count != old->containers.count)
        return true;
    POD_EACH_CONTAINER (container, pod) {
        const struct container *before = list_at(&old->containers, container->number);
        if (!text_is(container->image, before->image) || !text_is(container->name, before->name))
            return true;
    }
    return false;
}

/* A stored pod's replacement names a node only if its author did. */
static bool is_new(enum occasion occasion, const struct pod *pod)
{
    if (pod && occasion == OCCASION_RESTART)
        return !*member_text(pod->spec, "nodeName") ||
               pod_author(pod, (const char *[]){"f:spec", "f:nodeName", NULL}) == BY_AUTHOR;
    return occasion == OCCASION_CREATE || occasion == OCCASION_PREVIEW;
}

/* Enforcing the rule would add what is lacking, so there is nothing to warn of. */
static bool would_be_mended(struct scope *scope, const struct violation *violation)
{
    return violation->is_mendable && scope_mode(scope, violation->rule) != MODE_ENFORCE;
}

static struct list find_violations(struct scope *scope, enum occasion occasion,
                                   const struct decision *decision, const struct pod *old)
{
    const struct pod *pod = decision->pod;
    /* gpuLimit also finds what no mode lets through. */
    rule_set checked =
        rules_with_included(scope_rules(scope, MODE_AUDIT) | RULE_BIT(RULE_GPU_LIMIT));
    struct inspection inspection = {
        scope,
        pod,
        decision->claim,
        .is_new = is_new(occasion, pod),
        .is_stored = occasion == OCCASION_STORED || occasion == OCCASION_RESTART,
        .is_hidden = occasion == OCCASION_STORED ||
                     !(scope->policy->is_trial || scope->facts->may_be_unhidden),
        .is_mutated = true,
        .old = old};
    if (old)
        inspection.old_containers = pod_containers_by_name(old);
    struct list violations = rules_inspect(inspection, checked);
    if (violations.count == 0 || occasion == OCCASION_STORED)
        return violations;

    /* What the old pod already had does not count, so its labels and finalizers can always change.
     */
    struct map known = {0};
    if (pod && old)
        known = violations_identify(
            rules_inspect((struct inspection){scope, old, .is_stored = true}, checked));
    bool is_all_new = pod && old && runs_new_code(pod, old);
    struct list counted = {0};
    LIST_EACH (const struct violation, violation, &violations) {
        bool is_known = old && map_get(&known, violation_identify(violation));
        if (!(is_known && !is_all_new) &&
            !((is_known || !old) && would_be_mended(scope, violation)))
            list_add(&counted, violation);
    }
    return counted;
}

static int strictness(struct scope *scope, enum rule_id rule)
{
    return (int)scope_mode(scope, rule) + scope_would_enforce(scope, rule);
}

/* A fault is reported once, under the stricter of the two rules that it breaks. */
static void settle_rule(struct scope *scope, struct violation *violation)
{
    enum rule_id wider = rule_including(violation->rule);
    if (wider == RULE_NONE || strictness(scope, wider) <= strictness(scope, violation->rule))
        return;
    struct violation *narrow = ARENA_NEW(struct violation);
    *narrow = *violation;
    violation->rule = wider;
    violation->excuse = narrow;
}

/* Says so if a tenant entry that spoke of the rule has run out. */
static const char *mention_expiry(const struct scope *scope, enum rule_id rule)
{
    const char *mention = "";
    LIST_EACH (const struct tenant, tenant, &scope->candidates) {
        bool speaks = tenant->sets_modes & RULE_BIT(rule);
        for (enum setting_id id = 0; id < SETTING_COUNT; id++)
            speaks |= setting_rules[id] == rule && tenant->sets_settings & SETTING_BIT(id);
        if (speaks && tenant_has_expired(tenant, scope->facts->now) &&
            scope_membership(scope, tenant->namespaces) == INSIDE)
            mention = text_format(" Tenant entry \"%s\" expired after %s.", tenant->name,
                                  tenant->last_day);
    }
    return mention;
}

static void word(struct grant_search *search, const char *account, struct violation *violation)
{
    violation->advice = violation->is_absolute
                            ? text_format("%s.", violation->remedy)
                            : text_format("%s, or %s.%s", violation->remedy,
                                          grants_advise(search, account, violation),
                                          mention_expiry(search->scope, violation->rule));
    violation->message =
        text_format("%s (%s). %s", violation->problem, violation->field, violation->advice);
}

static void settle_mode(struct scope *scope, struct violation *violation)
{
    bool is_trial = scope->policy->is_trial;
    violation->mode = !violation->is_absolute ? scope_mode(scope, violation->rule)
                      : is_trial              ? MODE_WARN
                                              : MODE_ENFORCE;
    violation->is_on_trial =
        is_trial && (violation->is_absolute || scope_would_enforce(scope, violation->rule));
}

void judge(struct scope *scope, enum occasion occasion, const struct pod *old,
           struct decision *decision, struct list *notes)
{
    struct grant_search search = {scope, decision->pod};
    /* A claim has no account, so only a grant to every account covers it. */
    const char *account = decision->pod ? pod_account(decision->pod) : "*";
    struct list violations = find_violations(scope, occasion, decision, old);
    LIST_EACH (struct violation, violation, &violations) {
        settle_rule(scope, violation);
        settle_mode(scope, violation);
        if (violation->mode == MODE_IGNORE)
            continue;
        if (notes)
            grants_explain(&search, account, violation, notes);
        violation->grant = grants_find(&search, account, violation);
        list_add(violation->grant ? &decision->granted : &decision->violations, violation);
        if (violation->grant) {
            set_add(&decision->grants, violation->grant->name);
        } else {
            word(&search, account, violation);
            decision->allowed &= violation->mode != MODE_ENFORCE;
        }
    }
    if (notes && decision->granted.count + decision->violations.count == 0)
        LIST_EACH (const struct grant, grant, &scope->policy->grants)
            list_add(notes,
                     text_format("grant \"%s\" is not needed: no rule is broken", grant->name));
}
