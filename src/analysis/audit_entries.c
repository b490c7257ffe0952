/* Which entries of the policy the audited pods depend on. */
#include "analysis/audit_findings.h"
#include "policy/entries.h"

#define DAY_SECONDS ((time_t)24 * 60 * 60)

static struct audit_grant *use_of(const struct audit *audit, const struct grant *grant)
{
    struct audit_grant *use = ARENA_NEW(struct audit_grant);
    struct list *dependents = map_get(&audit->dependents, grant->name);
    if (dependents)
        audit_findings_settle(audit, dependents, false);
    *use = (struct audit_grant){grant, 0, dependents ? *dependents : (struct list){0}};
    LIST_EACH (const struct audit_finding, dependent, &use->dependents)
        use->pods += dependent->pods;
    return use;
}

struct list audit_unused_grants(const struct audit *audit)
{
    struct list unused = {0};
    LIST_EACH (const struct grant, grant, &audit->policy->grants)
        if (!map_get(&audit->dependents, grant->name))
            list_add(&unused, use_of(audit, grant));
    return unused;
}

struct list audit_expiring_grants(const struct audit *audit)
{
    struct list expiring = {0};
    LIST_EACH (const struct grant, grant, &audit->policy->grants)
        if (!grant_has_expired(grant, audit->now) &&
            grant_has_expired(grant, audit->now + (AUDIT_EXPIRY_DAYS + 1) * DAY_SECONDS))
            list_add(&expiring, use_of(audit, grant));
    return expiring;
}
