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

/* Where a profile may yet send the pod to KAI, its fraction counts from the first call. */
static bool may_go_to_kai(const struct policy *policy)
{
    LIST_EACH (const struct profile, profile, &policy->profiles)
        if (glob_match_any(&policy->kai_schedulers,
                           member_text(profile->sample->spec, "schedulerName")))
            return true;
    return false;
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
    if (!has_fraction(annotations, container) ||
        !(is_scheduled_by_kai(policy, pod) || may_go_to_kai(policy)))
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
