/* Before a profile applies, its sample is judged by the same rules and grants as any other pod. So
 * a profile can neither get a pod refused nor give more than the grants allow. */
#pragma once

#include "engine/edit.h"

/* Why the profile may not apply to the pod under `account`, or NULL if it may. Then the names of
 * the grants that allow it are added to `grants`, unless that is NULL. */
const char *vetting_obstacle(struct edit *edit, const struct match *match, const char *account,
                             struct map *grants);

/* `privileged`, or `hostPath "/dev"`. */
const char *vetting_describe(const struct violation *violation);
