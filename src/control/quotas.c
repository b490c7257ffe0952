/* Keeps each namespace's gpuQuota as a ResourceQuota, so that the API server does the counting. */
#include <inttypes.h>

#include "analysis/usage/quota.h"
#include "control/keeper.h"
#include "k8s/quantity.h"

#define QUOTA_NAME "gpugate"

/* The source of a quota. Both are by the quota's keys. */
struct amounts {
    json_t *hard;
    json_t *used; /* NULL until the API server has counted */
};

/* As the API server stores it. Else 1000 would never equal its "1k", and be written in each pass.
 */
static json_t *canonical(int64_t count)
{
    static const char *const suffixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t thousands = 0;
    for (; count && count % 1000 == 0; count /= 1000)
        thousands++;
    return json_string(text_format("%" PRId64 "%s", count, suffixes[thousands]));
}

/* No scope: a deadline would take a pod out of NotTerminating, and a claim is in none. */
static json_t *build_quota(const struct kept_kind *kind, const struct kept *quota)
{
    (void)kind;
    const struct amounts *amounts = quota->source;
    return json_pack("{s{sO}}", "spec", "hard", amounts->hard);
}

static const struct kept_kind quota_kind = {"quota", "v1", "resourcequotas", {"spec"}, build_quota};

static void want_quota(void *context, struct scope *scope)
{
    struct keeper *quotas = context;
    const json_t *wanted = quota_of(scope);
    if (json_object_size(wanted) == 0)
        return;
    struct kept *quota = keeper_entry(quotas, scope->facts->namespace, QUOTA_NAME);
    struct arena *own = arena_switch(quotas->pass->arena);
    struct amounts *amounts = ARENA_NEW(struct amounts);
    amounts->hard = json_object();
    MEMBER_EACH (name, count, wanted)
        json_object_set_new(amounts->hard, quota_key(name), canonical(json_integer_value(count)));
    arena_switch(own);
    quota->source = amounts;
    quota->loss = " and gpuQuota does not hold there";
}

static void see_quota(const struct kept *quota, const json_t *object)
{
    ((struct amounts *)quota->source)->used =
        json_deep_copy(member(member(object, "status"), "used"));
}

static void write_amounts(const struct keeper *quotas, bool is_use, const char *name,
                          const char *help)
{
    struct prometheus_page *page = &quotas->pass->metrics;
    prometheus_begin(page, name, "gauge", help);
    LIST_EACH (const struct kept, quota, &quotas->kept.values) {
        const struct amounts *amounts = quota->source;
        if (!amounts || quota->presence != OURS)
            continue;
        MEMBER_EACH (key, hard, amounts->hard) {
            const json_t *amount = is_use ? member(amounts->used, key) : hard;
            if (amount)
                prometheus_sample(page,
                                  text_format("{namespace=\"%s\",resource=\"%s\"}",
                                              prometheus_escape(quota->namespace),
                                              prometheus_escape(quota_name(key))),
                                  (double)quantity_value(amount));
        }
    }
}

static bool run_pass(struct pass *pass)
{
    struct keeper quotas = {pass, &quota_kind, QUOTA_NAME, role_name(pass->settings, "quotas"),
                            see_quota};
    pass->next_in = pass->settings->interval;
    LIST_EACH (const struct tenant, tenant, &pass->policy->tenants)
        pass_again_at(pass, tenant->expiry);
    if (!pass_visit_namespaces(pass, want_quota, &quotas) || !keeper_read(&quotas) ||
        !keeper_mend(&quotas))
        return false;
    keeper_write_metric(&quotas, "gpugate_control_quotas",
                        "Namespaces that have a gpuQuota, by who made their ResourceQuota.");
    write_amounts(&quotas, false, "gpugate_quota_hard", "The namespace's gpuQuota.");
    write_amounts(&quotas, true, "gpugate_quota_used",
                  "What counts against it, with pods that wait.");
    return true;
}

static struct list follows(const struct task_settings *settings)
{
    (void)settings;
    struct list targets = {0};
    list_add(&targets, followed_new(all_namespaces));
    list_add(&targets, keeper_followed(&quota_kind, QUOTA_NAME));
    return targets;
}

const struct task task_quotas = {"quotas", run_pass, follows};
