/* What a profile may do is worked out from what it really does. When the policy loads, its
 * additions are applied to a blank pod, the trial. That pod is judged by the same rules and grants
 * as any other, so a profile can neither get a pod refused nor give more than the grants allow. */
#pragma once

#include "engine/edit.h"

/* Fills in each profile's `trial` and `needs`, and fails for one that is unsafe as written. */
bool trial_run(struct policy *policy, struct error *error);

/* Why the profile may not apply to the pod under `account`, or NULL if it may. Then the names of
 * the grants that allow it are added to `grants`, unless that is NULL. */
const char *trial_obstacle(struct edit *edit, const struct match *match, const char *account,
                           struct map *grants);

/* `privileged`, or `hostPath "/dev"`. */
const char *trial_describe(const struct violation *violation);
