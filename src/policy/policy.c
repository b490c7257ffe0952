#include "policy/policy.h"

#include "base/glob.h"
#include "base/text.h"

bool filter_matches(const struct filter *filter, const char *text)
{
    return !filter->given || glob_match_any(&filter->patterns, text);
}

json_t *mount_to_volume(const struct mount *mount, const char *volume_name)
{
    return json_pack("{sssO}", "name", volume_name, mount->source_key, mount->source);
}

json_t *mount_to_volume_mount(const struct mount *mount, const char *volume_name)
{
    return json_pack("{ssssso*}", "name", volume_name, "mountPath", mount->mount_path, "readOnly",
                     mount->read_only ? json_true() : NULL);
}

bool grant_has_expired(const struct grant *grant, time_t now)
{
    return *grant->last_day && now >= grant->expiry;
}

void tenant_apply(const struct tenant *tenant, struct settings *settings)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (tenant->sets_modes & RULE_BIT(rule))
            settings->modes[rule] = tenant->settings.modes[rule];
    if (tenant->sets_max_gpus)
        settings->max_gpus = tenant->settings.max_gpus;
    if (tenant->sets_hide_gpus)
        settings->hide_gpus = tenant->settings.hide_gpus;
}

struct scope policy_scope(const struct policy *policy, const char *namespace, time_t now)
{
    struct scope scope = {policy, namespace, now, policy->settings};
    LIST_EACH (const struct tenant, tenant, &policy->tenants)
        if (glob_match_any(&tenant->namespaces, namespace))
            tenant_apply(tenant, &scope.settings);
    return scope;
}

/* Not every nvidia.com resource: HAMi's nvidia.com/gpumem, for one, is no count of devices. */
bool policy_is_gpu(const struct policy *policy, const char *resource)
{
    return text_is(resource, GPU_RESOURCE) || text_is(resource, "nvidia.com/gpu.shared") ||
           text_starts(resource, "nvidia.com/mig-") ||
           glob_match_any(&policy->gpu_resources, resource);
}

const char *policy_rename(const struct policy *policy, const struct container *container,
                          const char *resource)
{
    const char *target = map_get(&policy->renames, resource);
    if (!target || container_names_resource(container, target))
        return NULL;
    /* Two old names for one new one are kept too: either choice would lose an amount. */
    LIST_EACH (const struct pair, rename, node_pairs(policy->merged, "renameResources"))
        if (text_is(rename->value->text, target) && !text_is(rename->key->text, resource) &&
            container_names_resource(container, rename->key->text))
            return NULL;
    return target;
}

static bool requests_gpu(const struct policy *policy, const struct container *container,
                         bool once_renamed)
{
    struct list names = container_resource_names(container);
    LIST_EACH (const char, name, &names) {
        const char *renamed = once_renamed ? policy_rename(policy, container, name) : NULL;
        if (policy_is_gpu(policy, renamed ? renamed : name) &&
            container_amount(container, name) > 0)
            return true;
    }
    return false;
}

bool policy_requests_gpu(const struct policy *policy, const struct container *container)
{
    return requests_gpu(policy, container, false);
}

bool policy_will_request_gpu(const struct policy *policy, const struct container *container)
{
    return requests_gpu(policy, container, true);
}
