/* What may be admitted, judged from the request afresh, without the engine's view of a pod. */
#pragma once

#include "policy/policy.h"

/* Whether the server lets it in with no more than warnings, as it does any kind of custom group. */
bool is_workload(const struct policy *policy, const json_t *request);

/* If /validate's `response` admits a pod, requires that it could be read, and that only a grant
 * lets a new one be privileged, leave its pool or outrun its time. */
void require_admissible(const struct policy *policy, const json_t *request, const json_t *response);
