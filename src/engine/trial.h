#ifndef GPUGATE_ENGINE_TRIAL_H
#define GPUGATE_ENGINE_TRIAL_H

#include "policy/policy.h"

/* For policy_lint: why the profile would be skipped whatever the pod, or NULL. */
const char *vet_always_skipped(const struct policy *policy, const struct profile *profile,
                               time_t now);

#endif
