/* Profiles that cannot apply, do nothing, or give too much. */
#pragma once

#include "analysis/lint/context.h"

void lint_profile(struct lint *lint, const struct profile *profile);
