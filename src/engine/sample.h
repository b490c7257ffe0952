/* What a profile may do is worked out from what it really does. When the policy loads, its
 * additions are applied to a blank pod, its sample. */
#pragma once

#include "policy/policy.h"

/* Fills in each profile's `sample` and `needs`, and fails for one that is unsafe as written. */
bool samples_make(struct policy *policy, struct error *error);
