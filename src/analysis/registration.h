/* The Helm chart reads names from a policy to register the webhooks, with another YAML parser and
 * none of this code. What it derived, its registration, is checked here before it takes effect. */
#pragma once

#include "policy/policy.h"

/* Fails if the file cannot be read, or if it skips, admits in an outage or gives an account to a
 * pod that the policy may not. The chart's template gpugate.registration writes it. */
bool registration_check(const struct policy *policy, const char *path, struct error *error);
