/* The annotations through which a pod gets devices that no scheduler counted. Part of gpuBypass. */
#pragma once

#include "engine/rules/rule.h"

void gpu_annotations_check(struct inspection *inspection);
