#pragma once

#include "engine/edit.h"

/* A list of struct match, in the policy's order. */
struct list match_profiles(struct edit *edit);

/* Those that may have matched a pod that is now mutated. Its node labels may be another profile's,
 * so unlessNodeLabels does not count. */
struct list match_profiles_of_result(struct scope *scope, const struct pod *pod);
