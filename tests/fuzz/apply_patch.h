/* JSON Patch, written independently of the engine's. */
#pragma once

#include "policy/policy.h"

#define RECORD "gpugate.io/added"

/* Requires that each operation applies. With `only_adds`, also that it removes or replaces nothing
 * but what the manual names. */
void apply_patch(json_t *object, const json_t *operations, const struct policy *policy,
                 bool only_adds);
