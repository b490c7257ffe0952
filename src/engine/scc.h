/* OpenShift's SCC admission. It runs before any webhook, stamps each container with a restricted
 * context, and runs again on what the webhooks made. */
#pragma once

#include "engine/rules/rule.h"

/* Where there is SCC admission: the first thing for which the pod needs more than the restricted
 * SCC. Otherwise NULL. */
const struct violation *scc_first_need(const struct policy *policy, const struct pod *pod);

/* Why the SCC that the pod pins would reject what the profile adds, or NULL. */
const char *scc_obstacle(const struct pod *pod, const struct profile *profile);

/* Whether the pod pins an SCC that another account is not known to hold. */
bool scc_needs_own_account(const struct pod *pod);

/* Whether the container's runAsUser and runAsNonRoot are an SCC's stamps and not its author's. */
bool scc_stamped_user(const struct pod *pod, const struct container *container);
