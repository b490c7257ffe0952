#include "engine/gpu.h"

#include "base/glob.h"
#include "base/text.h"

/* Not every nvidia.com resource: HAMi's nvidia.com/gpumem, for one, is no count of devices. */
bool gpu_is_resource(const struct policy *policy, const char *resource)
{
    return text_is(resource, GPU_RESOURCE) || text_is(resource, "nvidia.com/gpu.shared") ||
           text_starts(resource, "nvidia.com/mig-") ||
           glob_match_any(&policy->gpu_resources, resource);
}

bool gpu_is_requested(const struct policy *policy, const struct container *container)
{
    struct list names = container_resource_names(container);
    LIST_EACH (const char, name, &names)
        if (gpu_is_resource(policy, name) && container_amount(container, name) > 0)
            return true;
    return false;
}

const char *gpu_rename(const struct policy *policy, const struct container *container,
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

struct list gpu_resources_of(const struct policy *policy, const struct container *container)
{
    struct list gpus = {0};
    struct list names = container_resource_names(container);
    LIST_EACH (const char, name, &names) {
        const char *renamed = gpu_rename(policy, container, name);
        if (gpu_is_resource(policy, renamed ? renamed : name) &&
            container_amount(container, name) > 0)
            list_add(&gpus, renamed ? renamed : name);
    }
    return gpus;
}
