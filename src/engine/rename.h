#ifndef GPUGATE_ENGINE_RENAME_H
#define GPUGATE_ENGINE_RENAME_H

#include "engine/edit.h"

/* Applies renameResources to each container's limits and requests. */
void rename_resources(struct edit *edit);

#endif
