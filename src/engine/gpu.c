#include "engine/gpu.h"

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"
#include "k8s/quantity.h"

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

struct tally {
    int64_t running;
    int64_t peak;
};

static void count(struct map *tallies, const struct container *container, const char *resource)
{
    struct tally *tally = map_get(tallies, resource);
    if (!tally) {
        tally = ARENA_NEW(struct tally);
        map_put(tallies, resource, tally);
    }
    int64_t with_it = quantity_add(tally->running, container_amount(container, resource));
    if (with_it > tally->peak)
        tally->peak = with_it;
    if (container->role != CONTAINER_INIT ||
        text_is(member_text(container->json, "restartPolicy"), "Always"))
        tally->running = with_it;
}

/* GPUs are counted as the scheduler counts each resource: containers and sidecars add up, while an
 * ordinary init container runs alone, beside the sidecars that started before it. */
int64_t gpu_count(const struct policy *policy, const struct pod *pod)
{
    struct map tallies = {0};
    POD_EACH_CONTAINER (container, pod) {
        struct list names = container_resource_names(container);
        LIST_EACH (const char, name, &names)
            if (gpu_is_resource(policy, name))
                count(&tallies, container, name);
    }
    int64_t total = 0;
    LIST_EACH (const struct tally, tally, &tallies.values)
        total = quantity_add(total, tally->peak);
    return total;
}

bool gpu_pod_has_any(const struct policy *policy, const struct pod *pod)
{
    return gpu_count(policy, pod) > 0;
}
