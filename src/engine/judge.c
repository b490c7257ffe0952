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

static struct list find_violations(const struct scope *scope, const struct pod *pod,
                                   const struct pod *old)
{
    rule_set rules = rules_at_least(&scope->settings, MODE_AUDIT);
    struct inspection inspection = {scope, pod, .is_new = !old,
                                    .expects_hiding = scope->settings.hide_gpus};
    if (old && inspection.expects_hiding)
        inspection.old_containers = pod_containers_by_name(old);
    struct list violations = rules_inspect(inspection, rules);
    if (!old || violations.count == 0 || runs_new_code(pod, old))
        return violations;
    struct list old_violations = rules_inspect((struct inspection){scope, old}, rules);
    return without_old(&violations, &old_violations);
}

struct judgement judge_pod(const struct scope *scope, const struct pod *pod, const struct pod *old,
                           struct list *notes)
{
    struct judgement judgement = {0};
    struct grant_search search = {scope, pod};
    const char *account = pod_account(pod);
    struct list violations = find_violations(scope, pod, old);
    if (notes && violations.count == 0)
        LIST_EACH (const struct grant, grant, &scope->policy->grants)
            list_add(notes,
                     text_format("grant \"%s\" is not needed: no rule is broken", grant->name));

    LIST_EACH (struct violation, violation, &violations) {
        if (notes)
            grants_explain(&search, account, violation, notes);
        const struct grant *grant = grants_find(&search, account, violation);
        if (grant) {
            set_add(&judgement.grants, grant->name);
            continue;
        }
        violation->mode = scope->settings.modes[violation->rule];
        violation->advice = text_format("%s, or %s.", violation->remedy,
                                        grants_advise(&search, account, violation));
        violation->message =
            text_format("%s (%s). %s", violation->problem, violation->field, violation->advice);
        judgement.refused |= violation->mode == MODE_ENFORCE;
        list_add(&judgement.violations, violation);
    }
    return judgement;
}
