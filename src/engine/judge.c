#include "engine/judge.h"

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

static const char *identify(const struct violation *violation)
{
    return text_format("%d %s %s", violation->rule, violation->field, violation->value);
}

/* What the old pod already had does not count, so its labels and finalizers can always change. */
static struct list without_old(const struct list *violations, const struct list *old_violations)
{
    struct map known = {0};
    LIST_EACH (const struct violation, violation, old_violations)
        set_add(&known, identify(violation));
    struct list fresh = {0};
    LIST_EACH (const struct violation, violation, violations)
        if (!map_get(&known, identify(violation)))
            list_add(&fresh, violation);
    return fresh;
}

/* A stored pod's replacement names a node only if its author did. */
static bool is_new(enum occasion occasion, const struct pod *pod)
{
    if (occasion == OCCASION_RESTART)
        return !*member_text(pod->spec, "nodeName") ||
               pod_author(pod, (const char *[]){"f:spec", "f:nodeName", NULL}) == BY_AUTHOR;
    return occasion == OCCASION_CREATE || occasion == OCCASION_PREVIEW;
}

static struct list find_violations(struct scope *scope, enum occasion occasion,
                                   const struct decision *decision, const struct pod *old)
{
    const struct pod *pod = decision->pod;
    /* gpuLimit also finds what no mode lets through. */
    rule_set checked = scope_rules(scope, MODE_AUDIT) | RULE_BIT(RULE_GPU_LIMIT);
    struct inspection inspection = {scope,           pod,
                                    decision->claim, .is_mutated = true,
                                    .old = old,      .is_new = is_new(occasion, pod)};
    if (old)
        inspection.old_containers = pod_containers_by_name(old);
    struct list violations = rules_inspect(inspection, checked);
    if (!pod || !old || violations.count == 0 || runs_new_code(pod, old))
        return violations;
    struct list old_violations = rules_inspect((struct inspection){scope, old}, checked);
    return without_old(&violations, &old_violations);
}

static void word(struct grant_search *search, const char *account, struct violation *violation)
{
    violation->advice = violation->is_absolute
                            ? text_format("%s.", violation->remedy)
                            : text_format("%s, or %s.", violation->remedy,
                                          grants_advise(search, account, violation));
    violation->message =
        text_format("%s (%s). %s", violation->problem, violation->field, violation->advice);
}

void judge(struct scope *scope, enum occasion occasion, const struct pod *old,
           struct decision *decision, struct list *notes)
{
    struct grant_search search = {scope, decision->pod};
    /* A claim has no account, so only a grant to every account covers it. */
    const char *account = decision->pod ? pod_account(decision->pod) : "*";
    struct list violations = find_violations(scope, occasion, decision, old);
    LIST_EACH (struct violation, violation, &violations) {
        violation->mode =
            violation->is_absolute ? MODE_ENFORCE : scope_mode(scope, violation->rule);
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
