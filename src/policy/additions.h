#ifndef GPUGATE_POLICY_ADDITIONS_H
#define GPUGATE_POLICY_ADDITIONS_H

#include "policy/policy.h"

/* Fills in what a profile adds, and its declared pod, from an `add` map that fits the schema. */
bool additions_compile(struct profile *profile, const struct node *add, struct error *error);

#endif
