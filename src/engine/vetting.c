#include "engine/vetting.h"

#include "engine/scc.h"

const char *vetting_describe(const struct violation *violation)
{
    const char *rule = rule_names[violation->rule];
    if (violation->rule == RULE_PRIVILEGED || !*violation->value)
        return rule;
    return text_format("%s %s", rule,
                       text_quote(violation->item ? violation->item : violation->value));
}

/* What the sample's one container does, each container of the match will do. */
static const char *find_grants(struct edit *edit, const struct match *match, const char *account,
                               struct violation need, struct list *found)
{
    size_t count = need.container ? match->containers.count : 1;
    for (size_t i = 0; i < count; i++) {
        need.container = need.container ? list_at(&match->containers, i) : NULL;
        const struct grant *grant = grants_find(&edit->grants, account, &need);
        if (!grant)
            return text_format("service account %s has no grant for %s; %s", text_quote(account),
                               vetting_describe(&need),
                               grants_advise(&edit->grants, account, &need));
        if (grant != list_at(found, found->count - 1))
            list_add(found, grant);
    }
    return NULL;
}

/* A profile answers only for what it adds, and not for what a blank pod breaks already. */
static struct list broken_by(struct edit *edit, const struct profile *profile)
{
    struct scope *scope = edit->scope;
    rule_set chosen = scope_rules_to_enforce(scope) & ~scope->policy->power_rules;
    struct inspection inspection = {scope, profile->sample, .requester = edit->pod};
    struct list found = rules_inspect(inspection, chosen), own = {0};
    inspection.pod = scope->policy->blank;
    struct map blank = violations_identify(rules_inspect(inspection, found.count ? chosen : 0));
    LIST_EACH (const struct violation, violation, &found)
        if (!map_get(&blank, violation_identify(violation)) &&
            scope_would_enforce(scope, violation->rule))
            list_add(&own, violation);
    return own;
}

const char *vetting_obstacle(struct edit *edit, const struct match *match, const char *account,
                             struct map *grants)
{
    const struct profile *profile = match->profile;
    const char *obstacle = scc_obstacle(edit->pod, profile);
    for (enum addition_id id = 0; id < ADDITION_COUNT && !obstacle; id++)
        if (profile->add[id] && additions[id]->obstacle)
            obstacle = additions[id]->obstacle(edit, profile->add[id]);

    struct list found = {0};
    LIST_EACH (const struct violation, need, &profile->needs)
        obstacle = obstacle ? obstacle : find_grants(edit, match, account, *need, &found);
    struct list others = obstacle ? (struct list){0} : broken_by(edit, profile);
    LIST_EACH (const struct violation, need, &others)
        obstacle = obstacle ? obstacle : find_grants(edit, match, account, *need, &found);
    if (grants && !obstacle)
        LIST_EACH (const struct grant, grant, &found)
            set_add(grants, grant->name);
    return obstacle;
}
