#pragma once

#include "policy/policy.h"

/* Applies a JSON Patch as RFC 6902 says, sharing no code with the patch builder. It is a finding if
 * an operation does not apply, or takes away a value that mutation must keep. */
void apply_patch(json_t *object, const json_t *operations, const struct policy *policy);
