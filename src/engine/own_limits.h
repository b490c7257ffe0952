/* A tenant needs no tool or right to learn what holds for them: they ask with a dry run. */
#pragma once

#include "engine/scope.h"

#define ANNOTATION_EXPLAIN "gpugate.io/explain"

/* If the pod asks, a line for each limit and list that holds for it, and one for the rules that are
 * enforced. They name no file, entry or other namespace. */
struct list own_limits(struct scope *scope, const struct pod *pod);
