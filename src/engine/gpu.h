/* What counts as a GPU under a policy, and which containers have one. */
#pragma once

#include "policy/policy.h"

#define GPU_RESOURCE "nvidia.com/gpu"
#define GPU_CLASS "gpu.nvidia.com"
#define VISIBLE_DEVICES "NVIDIA_VISIBLE_DEVICES"

/* These two are for GPUs of any maker, which all count toward limits. */
bool gpu_is_resource(const struct policy *policy, const char *resource);
bool gpu_is_class(const struct policy *policy, const char *device_class);

/* Only such a resource opens a container to NVIDIA's runtime, or gets what a GPU profile adds. */
bool gpu_is_nvidia(const struct policy *policy, const char *resource);

/* The device class that a resource stands for; any other name as it is. */
const char *gpu_class_of(const char *resource);

/* Whether the node will give the container an NVIDIA GPU. Only then is it not hidden. */
bool gpu_is_requested(const struct policy *policy, const struct container *container);

/* What the container's `resource` is renamed to, or NULL. */
const char *gpu_rename(const struct policy *policy, const struct container *container,
                       const char *resource);

/* The NVIDIA GPU resources that the container will request once they are renamed. */
struct list gpu_resources_of(const struct policy *policy, const struct container *container);

/* For a container that requests no GPU: how many it asks a sharing scheduler for a part of. It
 * stays hidden until that scheduler's webhook acts, since anyone can ask and then go round it. */
int64_t gpu_shares(const struct policy *policy, const struct pod *pod,
                   const struct container *container);

/* Whether the container asks for an NVIDIA GPU, under any name, or for a share of one. */
bool gpu_is_wanted(const struct policy *policy, const struct pod *pod,
                   const struct container *container);

/* Whether some container wants an NVIDIA GPU, or the pod has a claim, which may be for one. */
bool gpu_pod_has_nvidia(const struct policy *policy, const struct pod *pod);

/* The same, for a GPU of any maker. */
bool gpu_pod_has_any(const struct policy *policy, const struct pod *pod);

/* How much of a resource or device class is asked for. */
struct amount {
    const char *name;
    bool is_gpu;
    int64_t count;
    int64_t running; /* while a pod is counted */
};

/* A struct amount for each of the pod's extended resources, with shares as nvidia.com/gpu. They are
 * counted as the scheduler counts: containers and sidecars add up, while an ordinary init container
 * runs alone, beside the sidecars that started before it. */
struct list gpu_amounts(const struct policy *policy, const struct pod *pod);

/* The sum of those that are GPUs. */
int64_t gpu_count(const struct policy *policy, const struct pod *pod);
