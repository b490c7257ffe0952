/* Profiles that cannot apply, do nothing, or give too much. */
#ifndef GPUGATE_ANALYSIS_LINT_PROFILES_H
#define GPUGATE_ANALYSIS_LINT_PROFILES_H

#include "analysis/lint/context.h"

void lint_profile(struct lint *lint, const struct profile *profile);

#endif
