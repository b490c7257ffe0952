/* Risks in a policy that loads. */
#ifndef GPUGATE_ANALYSIS_LINT_H
#define GPUGATE_ANALYSIS_LINT_H

#include "policy/policy.h"

struct finding {
    const char *check; /* a stable name, such as "expired-grant" */
    const char *place; /* "file:line", or "" for the policy as a whole */
    const char *message;
};

/* Why no pod can ever get the profile, or NULL. That takes the rules, which lie above this
 * folder, so the caller supplies it. */
typedef const char *always_skipped_test(const struct policy *policy, const struct profile *profile,
                                        time_t now);

/* A list of struct finding. */
struct list policy_lint(const struct policy *policy, time_t now, always_skipped_test *why_skipped);

/* Who can get privilege and where: a sentence for each way. */
struct list policy_privilege_routes(const struct policy *policy, time_t now);

#endif
