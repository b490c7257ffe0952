/* Risks in a policy that loads. */
#ifndef GPUGATE_ANALYSIS_LINT_H
#define GPUGATE_ANALYSIS_LINT_H

#include "policy/policy.h"

struct finding {
    const char *check; /* a stable name, such as "expired-grant" */
    const char *place; /* "file:line", or "" for the policy as a whole */
    const char *message;
};

/* A list of struct finding. */
struct list policy_lint(const struct policy *policy, time_t now);

/* Who can get privilege and where: a sentence for each way. */
struct list policy_privilege_routes(const struct policy *policy, time_t now);

#endif
