/* What counts as a GPU under a policy, and which containers have one. */
#ifndef GPUGATE_ENGINE_GPU_H
#define GPUGATE_ENGINE_GPU_H

#include "policy/policy.h"

#define GPU_RESOURCE "nvidia.com/gpu"
#define VISIBLE_DEVICES "NVIDIA_VISIBLE_DEVICES"

bool gpu_is_resource(const struct policy *policy, const char *resource);

/* Whether a device plugin will give the container a GPU. */
bool gpu_is_requested(const struct policy *policy, const struct container *container);

/* What the container's `resource` is renamed to, or NULL. */
const char *gpu_rename(const struct policy *policy, const struct container *container,
                       const char *resource);

/* The GPU resources that the container will request once they are renamed. */
struct list gpu_resources_of(const struct policy *policy, const struct container *container);

/* The pod's GPU resources, as the scheduler counts them. */
int64_t gpu_count(const struct policy *policy, const struct pod *pod);
bool gpu_pod_has_any(const struct policy *policy, const struct pod *pod);

#endif
