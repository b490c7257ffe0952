#pragma once

#include "engine/edit.h"

/* Applies renameResources to each container's limits and requests. */
void rename_resources(struct edit *edit);

/* A second `kubectl apply` brings the old name back, beside the new. `was` is the stored container.
 */
void rename_as_before(struct edit *edit, const struct container *container,
                      const struct container *was);
