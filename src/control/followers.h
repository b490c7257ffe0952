/* Watches what a task follows, with a thread for each collection, and says when a pass is due. */
#pragma once

#include <semaphore.h>

#include "control/task.h"

/* Posts to `wake` for each change in `targets`, a list of struct followed. Adds to `followers`,
 * which must be stopped even if this fails. The caller's arena must last until then. */
bool followers_start(struct list *followers, const struct list *targets,
                     const struct kube_config *config, sem_t *wake, struct error *error);

void followers_stop(const struct list *followers);
