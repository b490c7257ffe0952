/* GPUs in a ResourceQuota. */
#pragma once

#include "analysis/usage.h"
#include "engine/scope.h"

/* The key under which the API server counts a resource or a device class. */
const char *quota_key(const char *name);

/* The other way round; NULL for a key that counts neither. */
const char *quota_name(const char *key);

/* The gpuQuota that holds in the scope: a count by resource or device class. Empty for none. */
json_t *quota_of(struct scope *scope);

/* Completes the namespace's quotas and notes. It fails if its labels are needed and unknown. */
bool quota_settle(const struct usage *usage, struct usage_namespace *namespace);
