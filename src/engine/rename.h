#pragma once

#include "engine/edit.h"

/* Applies renameResources to each container's limits and requests. */
void rename_resources(struct edit *edit);
