/* Which entries of the policy the audited pods depend on. */
#include "analysis/audit_findings.h"
#include "policy/entries.h"

#define DAY_SECONDS ((time_t)24 * 60 * 60)

static struct audit_grant *use_of(const struct grant *grant)
{
    struct audit_grant *use = ARENA_NEW(struct audit_grant);
    use->grant = grant;
    return use;
}

struct list audit_unused_grants(const struct audit *audit)
{
    struct list unused = {0};
    LIST_EACH (const struct grant, grant, &audit->policy->grants)
        if (!map_get(&audit->used_grants, grant->name))
            list_add(&unused, use_of(grant));
    return unused;
}

struct list audit_expiring_grants(const struct audit *audit)
{
    struct map uses = {0};
    LIST_EACH (const struct grant, grant, &audit->policy->grants)
        if (!grant_has_expired(grant, audit->now) &&
            grant_has_expired(grant, audit->now + (AUDIT_EXPIRY_DAYS + 1) * DAY_SECONDS))
            map_put(&uses, grant->name, use_of(grant));
    struct list namespaces = uses.values.count ? audit_namespaces(audit) : (struct list){0};
    LIST_EACH (const struct audit_namespace, namespace, &namespaces) {
        struct list findings = audit_findings(namespace, FINDING_GRANT);
        LIST_EACH (const struct audit_finding, finding, &findings) {
            struct audit_grant *use = map_get(&uses, finding->message);
            if (!use)
                continue;
            use->pods += finding->pods;
            list_add(&use->dependents, finding);
        }
    }
    return uses.values;
}
