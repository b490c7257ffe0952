#ifndef GPUGATE_POLICY_COMPILE_H
#define GPUGATE_POLICY_COMPILE_H

#include "policy/policy.h"

/* Fills in the model from `policy->merged`, and makes the checks that need all files at once. */
bool policy_compile(struct policy *policy, struct error *error);

#endif
