/* Grants that cover nothing, or more than they seem to. */
#ifndef GPUGATE_ANALYSIS_LINT_GRANTS_H
#define GPUGATE_ANALYSIS_LINT_GRANTS_H

#include "analysis/lint/context.h"

void lint_grant(struct lint *lint, const struct grant *grant);

#endif
