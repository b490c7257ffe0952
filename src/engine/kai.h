/* The KAI scheduler's fractions. A pod asks by annotation and requests no GPU. KAI's webhook then
 * points one container's NVIDIA_VISIBLE_DEVICES at a ConfigMap, which its binder fills. */
#pragma once

#include "policy/policy.h"

/* How many GPUs the container asks for a fraction of; 0 for any but the fraction's container. */
int64_t kai_devices(const struct policy *policy, const struct pod *pod,
                    const struct container *container);

/* The ConfigMap that the binder will fill for the container, or NULL if no binder will. `is_new`
 * says that the pod's nodeName, if any, is its author's. */
const char *kai_config_map(const struct policy *policy, const struct pod *pod,
                           const struct container *container, bool is_new);

/* Whether an entry of `env`, or of `envFrom`, is KAI's. `config_map` is the above, and may be NULL.
 */
bool kai_sets_variable(const char *config_map, const json_t *variable);
bool kai_sets_source(const char *config_map, const json_t *source);

/* Whether the annotation bears on a pod's fraction. */
bool kai_reads_annotation(const char *key);
