#include "engine/gpu.h"

#include <string.h>

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"
#include "engine/kai.h"
#include "k8s/quantity.h"

const char *gpu_class_of(const char *resource)
{
    return text_starts(resource, CLASS_PREFIX) ? resource + strlen(CLASS_PREFIX) : resource;
}

bool gpu_is_class(const struct policy *policy, const char *device_class)
{
    return text_is(device_class, GPU_CLASS) || text_is(device_class, "mig.nvidia.com") ||
           glob_match_any(&policy->gpu_classes, device_class);
}

/* Not every nvidia.com resource: HAMi's nvidia.com/gpumem, for one, is no count of devices. */
bool gpu_is_built_in(const char *resource)
{
    return text_is(resource, GPU_RESOURCE) || text_is(resource, "nvidia.com/gpu.shared") ||
           text_starts(resource, "nvidia.com/mig-");
}

bool gpu_is_resource(const struct policy *policy, const char *resource)
{
    if (glob_match_any(&policy->gpu_resources, resource))
        return true;
    if (!strchr(resource, '/'))
        return false;
    const char *device_class = gpu_class_of(resource);
    return gpu_is_built_in(resource) ||
           (device_class != resource && gpu_is_class(policy, device_class));
}

static bool names_gpu(const struct policy *policy, const struct container *container,
                      bool whole_only)
{
    struct list names = container_resource_names(container);
    LIST_EACH (const char, name, &names)
        if (gpu_is_resource(policy, name) && container_amount(container, name) > 0 &&
            (!whole_only || gpu_class_of(name) == name ||
             quantity_is_whole(container_quantity(container, name))))
            return true;
    return false;
}

/* The API server takes a fraction of a device class, which stands for no device. */
bool gpu_is_requested(const struct policy *policy, const struct container *container)
{
    return names_gpu(policy, container, true);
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

int64_t gpu_shares(const struct policy *policy, const struct pod *pod,
                   const struct container *container)
{
    int64_t shares = kai_devices(policy, pod, container);
    if (!shares && policy->share_resources.count) {
        struct list names = container_resource_names(container);
        LIST_EACH (const char, name, &names)
            if (glob_match_any(&policy->share_resources, name) &&
                container_amount(container, name) > 0)
                shares = 1;
    }
    return shares && gpu_resources_of(policy, container).count == 0 ? shares : 0;
}

bool gpu_is_wanted(const struct policy *policy, const struct pod *pod,
                   const struct container *container)
{
    return names_gpu(policy, container, false) || gpu_shares(policy, pod, container) ||
           (policy->renames.values.count && gpu_resources_of(policy, container).count);
}

bool gpu_pod_has_any(const struct policy *policy, const struct pod *pod)
{
    POD_EACH_CONTAINER (container, pod)
        if (gpu_is_wanted(policy, pod, container))
            return true;
    return json_array_size(member(pod->spec, "resourceClaims")) > 0;
}

static void add_up(struct map *amounts, const struct container *container, struct amount more)
{
    struct amount *amount = map_get(amounts, more.name);
    if (!amount) {
        amount = ARENA_NEW(struct amount);
        *amount = (struct amount){more.name, more.is_gpu};
        map_put(amounts, more.name, amount);
    }
    int64_t with_it = quantity_add(amount->running, more.count);
    if (with_it > amount->count)
        amount->count = with_it;
    if (container->role != CONTAINER_INIT ||
        text_is(member_text(container->json, "restartPolicy"), "Always"))
        amount->running = with_it;
}

struct list gpu_amounts(const struct policy *policy, const struct pod *pod)
{
    struct map amounts = {0};
    POD_EACH_CONTAINER (container, pod) {
        struct list names = container_resource_names(container);
        LIST_EACH (const char, name, &names) {
            bool is_gpu = gpu_is_resource(policy, name);
            if (is_gpu || strchr(name, '/'))
                add_up(&amounts, container,
                       (struct amount){name, is_gpu, container_amount(container, name)});
        }
        int64_t shares = gpu_shares(policy, pod, container);
        if (shares)
            add_up(&amounts, container, (struct amount){GPU_RESOURCE, true, shares});
    }
    return amounts.values;
}

int64_t gpu_count(const struct policy *policy, const struct pod *pod)
{
    int64_t total = 0;
    struct list amounts = gpu_amounts(policy, pod);
    LIST_EACH (const struct amount, amount, &amounts)
        total = quantity_add(total, amount->is_gpu ? amount->count : 0);
    return total;
}
