/* The variables through which the NVIDIA runtime hands out devices that no scheduler counted,
 * and those that the policy's gpuVariables add. */
#pragma once

#include "policy/policy.h"

/* Whether an `env` entry is such a variable, with a value that is not plainly harmless. */
bool gpu_variable_opens_devices(const struct policy *policy, const json_t *variable);

/* Whether some key, put after this `envFrom` prefix, would name such a variable. */
bool gpu_variable_could_start_with(const struct policy *policy, const char *prefix);
