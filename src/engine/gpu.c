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
    static const char *const built_in[] = {GPU_CLASS, "mig.nvidia.com", "vfio.gpu.nvidia.com",
                                           NULL};
    return text_among(device_class, built_in) || glob_match_any(&policy->gpu_classes, device_class);
}

bool gpu_is_resource(const struct policy *policy, const char *resource)
{
    /* Not all of nvidia.com/: network cards are there too, and HAMi's megabytes. */
    static const char *const built_in[] = {GPU_RESOURCE, "nvidia.com/gpu.shared", "nvidia.com/pgpu",
                                           "volcano.sh/gpu-number", NULL};
    if (glob_match_any(&policy->gpu_resources, resource))
        return true;
    if (!strchr(resource, '/'))
        return false;
    const char *device_class = gpu_class_of(resource);
    return text_among(resource, built_in) || text_starts(resource, "nvidia.com/mig-") ||
           (device_class != resource && gpu_is_class(policy, device_class));
}

static bool lies_in(const char *name, const char *domain)
{
    size_t length = strcspn(name, "/"), wanted = strlen(domain);
    return length >= wanted && memcmp(name + length - wanted, domain, wanted) == 0 &&
           (length == wanted || name[length - wanted - 1] == '.');
}

/* Sites and sharing plugins offer NVIDIA's GPUs under names of their own, so the others are listed.
 */
bool gpu_is_nvidia(const struct policy *policy, const char *resource)
{
    static const char *const makers[] = {"amd.com",
                                         "aws.amazon.com",
                                         "birentech.com",
                                         "cambricon.com",
                                         "enflame.com",
                                         "graphcore.ai",
                                         "habana.ai",
                                         "huawei.com",
                                         "hygon.com",
                                         "iluvatar.ai",
                                         "intel.com",
                                         "metax-tech.com",
                                         "mthreads.com",
                                         "qualcomm.com",
                                         "tenstorrent.com",
                                         "xilinx.com",
                                         NULL};
    if (text_is(resource, GPU_RESOURCE))
        return true;
    if (!gpu_is_resource(policy, resource) || text_is(resource, "google.com/tpu") ||
        lies_in(resource, "cloud-tpus.google.com"))
        return false;
    const char *name = gpu_class_of(resource);
    for (const char *const *maker = makers; *maker; maker++)
        if (lies_in(name, *maker))
            return false;
    LIST_EACH (const char, maker, &policy->gpu_makers)
        if (lies_in(name, maker))
            return false;
    return true;
}

static bool names_gpu(const struct policy *policy, const struct container *container,
                      bool whole_only)
{
    struct list names = container_resource_names(container);
    LIST_EACH (const char, name, &names)
        if (gpu_is_nvidia(policy, name) && container_amount(container, name) > 0 &&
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
        if (gpu_is_nvidia(policy, renamed ? renamed : name) &&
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

bool gpu_pod_has_nvidia(const struct policy *policy, const struct pod *pod)
{
    POD_EACH_CONTAINER (container, pod)
        if (gpu_is_wanted(policy, pod, container))
            return true;
    return json_array_size(member(pod->spec, "resourceClaims")) > 0;
}

bool gpu_pod_has_any(const struct policy *policy, const struct pod *pod)
{
    bool knows_others = policy->gpu_resources.count + policy->gpu_classes.count > 0;
    return gpu_pod_has_nvidia(policy, pod) || (knows_others && gpu_count(policy, pod) > 0);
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
    if (container_keeps_running(container))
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
