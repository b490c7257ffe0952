/* Risks in a policy that loads. */
#pragma once

#include "analysis/lint/context.h"

/* A list of struct finding. */
struct list policy_lint(const struct policy *policy, time_t now);

/* Who can get privilege and where: a sentence for each way. */
struct list policy_privilege_routes(const struct policy *policy, time_t now);
