#include "engine/kai.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/glob.h"
#include "base/text.h"

#define CONTAINER_NAME_MAX 63
#define DIGITS_MAX 20 /* a longer count is not read, and is taken for the largest */

static bool is_scheduled_by_kai(const struct policy *policy, const struct pod *pod)
{
    return glob_match_any(&policy->kai_schedulers, member_text(pod->spec, "schedulerName"));
}

static bool has_fraction(const json_t *annotations, const struct container *container)
{
    static const char *const bounds[] = {"request", "limit", NULL};
    char key[sizeof "nvidia.com/container..gpu-memory.request" + CONTAINER_NAME_MAX];
    for (const char *const *bound = bounds; *bound; bound++) {
        snprintf(key, sizeof key, "nvidia.com/container.%.*s.gpu-memory.%s", CONTAINER_NAME_MAX,
                 container->name, *bound);
        if (member(annotations, key))
            return true;
    }
    const char *chosen = member_text(annotations, "gpu-fraction-container-name");
    return (member(annotations, "gpu-fraction") || member(annotations, "gpu-memory")) &&
           (*chosen ? text_is(container->name, chosen)
                    : container->role == CONTAINER_REGULAR && container->index == 0);
}

int64_t kai_devices(const struct policy *policy, const struct pod *pod,
                    const struct container *container)
{
    const json_t *annotations = policy->kai_schedulers.count ? pod_annotations(pod) : NULL;
    if (!annotations || container->role == CONTAINER_EPHEMERAL)
        return 0;
    /* Where a profile may yet send the pod to KAI, its fraction counts from the first call. */
    if (!has_fraction(annotations, container) ||
        !(is_scheduled_by_kai(policy, pod) || policy->sends_to_kai))
        return 0;

    const char *count = member_text(annotations, "gpu-fraction-num-devices");
    int64_t devices =
        strnlen(count, DIGITS_MAX + 1) > DIGITS_MAX ? INT64_MAX : strtoll(count, NULL, 10);
    return devices > 1 ? devices : 1;
}

const char *kai_config_map(const struct policy *policy, const struct pod *pod,
                           const struct container *container, bool is_new)
{
    if (!kai_devices(policy, pod, container) || !is_scheduled_by_kai(policy, pod) ||
        (is_new && *member_text(pod->spec, "nodeName")))
        return NULL;
    const char *prefix = member_text(pod_annotations(pod), "runai/shared-gpu-configmap");
    return *prefix ? text_format("%s-%s%zu", prefix, container->role == CONTAINER_INIT ? "i" : "",
                                 container->index)
                   : NULL;
}

/* With HAMi's library KAI also sets the memory limit. Left out, that gives no other GPU, so only
 * the devices must not be optional. */
bool kai_sets_variable(const char *config_map, const json_t *variable)
{
    const char *name = member_text(variable, "name");
    const json_t *source = member(variable, "valueFrom");
    const json_t *reference = member(source, "configMapKeyRef");
    return config_map && json_object_size(source) == 1 && !*member_text(variable, "value") &&
           text_is(member_text(reference, "name"), config_map) &&
           text_is(member_text(reference, "key"), name) &&
           (text_is(name, "CUDA_DEVICE_MEMORY_LIMIT") ||
            (text_is(name, "NVIDIA_VISIBLE_DEVICES") && !member_true(reference, "optional")));
}

bool kai_sets_source(const char *config_map, const json_t *source)
{
    return config_map && !*member_text(member(source, "secretRef"), "name") &&
           text_is(member_text(member(source, "configMapRef"), "name"),
                   text_format("%s-evar", config_map));
}

bool kai_reads_annotation(const char *key)
{
    return text_starts(key, "gpu-fraction") || text_is(key, "gpu-memory") ||
           text_starts(key, "nvidia.com/container.") || text_is(key, "runai/shared-gpu-configmap");
}
