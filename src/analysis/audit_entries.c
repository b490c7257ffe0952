/* Which entries of the policy the audited pods depend on. */
#include "analysis/audit_findings.h"

#define DAY_SECONDS ((time_t)24 * 60 * 60)

static struct audit_use *use_new(struct audit_use use)
{
    struct audit_use *made = ARENA_NEW(struct audit_use);
    *made = use;
    return made;
}

static struct audit_use *use_of_grant(const struct grant *grant)
{
    return use_new((struct audit_use){grant->name, grant->origin, grant->last_day, grant->expiry});
}

struct list audit_unused_grants(const struct audit *audit)
{
    struct list unused = {0};
    LIST_EACH (const struct grant, grant, &audit->policy->grants)
        if (!map_get(&audit->used_grants, grant->name))
            list_add(&unused, use_of_grant(grant));
    return unused;
}

bool audit_is_expiring(const struct audit *audit, const char *last_day, time_t expiry)
{
    return *last_day && audit->now < expiry &&
           expiry <= audit->now + (AUDIT_EXPIRY_DAYS + 1) * DAY_SECONDS;
}

/* `uses` are by name. */
static struct list with_dependents(const struct audit *audit, const struct map *uses,
                                   enum finding_type type)
{
    struct list namespaces = uses->values.count ? audit_namespaces(audit) : (struct list){0};
    LIST_EACH (const struct audit_namespace, namespace, &namespaces) {
        struct list findings = audit_findings(namespace, type);
        LIST_EACH (const struct audit_finding, finding, &findings) {
            struct audit_use *use = map_get(uses, finding->message);
            if (!use)
                continue;
            use->pods += finding->pods;
            list_add(&use->dependents, finding);
        }
    }
    return uses->values;
}

struct list audit_expiring_grants(const struct audit *audit)
{
    struct map uses = {0};
    LIST_EACH (const struct grant, grant, &audit->policy->grants)
        if (audit_is_expiring(audit, grant->last_day, grant->expiry))
            map_put(&uses, grant->name, use_of_grant(grant));
    return with_dependents(audit, &uses, FINDING_GRANT);
}

struct list audit_expiring_tenants(const struct audit *audit)
{
    struct map uses = {0};
    LIST_EACH (const struct tenant, tenant, &audit->policy->tenants)
        if (audit_is_expiring(audit, tenant->last_day, tenant->expiry))
            map_put(&uses, tenant->name,
                    use_new((struct audit_use){tenant->name, tenant->origin, tenant->last_day,
                                               tenant->expiry}));
    return with_dependents(audit, &uses, FINDING_TENANT);
}
