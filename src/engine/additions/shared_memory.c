/* Under MPS the device plugin mounts the daemon's own /dev/shm, which ours would hide. */
#include "engine/additions/mounts.h"
#include "k8s/placement.h"

static void apply(struct edit *edit, const struct match *match, json_t *size)
{
    bool selects_mps =
        pod_is_confined_to(edit->pod, "nvidia.com/gpu.sharing-strategy", "mps") ||
        pod_is_confined_to(edit->pod, "nvidia.com/mps.capable", "true") ||
        pod_is_confined_to(edit->pod, "cloud.google.com/gke-gpu-sharing-strategy", "mps");
    struct list containers = {0};
    LIST_EACH (const struct container, container, &match->containers)
        if (!selects_mps && !container_variable(container, "CUDA_MPS_PIPE_DIRECTORY"))
            list_add(&containers, container);
    if (containers.count < match->containers.count)
        EDIT_NOTE(edit, "profile \"%s\" adds no /dev/shm where the pod uses MPS",
                  match->profile->name);
    json_t *source = json_pack("{sssO}", "medium", "Memory", "sizeLimit", size);
    mounts_add(edit, &containers, &(struct mount){"gpugate-shm", "emptyDir", source, "/dev/shm"});
}

const struct addition addition_shared_memory = {apply};
