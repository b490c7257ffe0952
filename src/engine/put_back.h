/* `kubectl apply` replaces some lists whole, such as tolerations, and brings back what gpugate
 * renamed or removed. The API server would reject that update of a pod or a Job. The old pod was
 * admitted with whatever is put back, so no grant is asked. */
#pragma once

#include "engine/record.h"

/* Gives the edit's pod what `lines` name in the spec of `old`, where it has lost that. */
void put_back_additions(struct edit *edit, const struct pod *old, const struct map *lines);

/* Repeats the renames and removals that `old` shows. */
void put_back_removals(struct edit *edit, const struct pod *old);
