/* Settings that do nothing, or that a pod can go round. */
#ifndef GPUGATE_ANALYSIS_LINT_SETTINGS_H
#define GPUGATE_ANALYSIS_LINT_SETTINGS_H

#include "analysis/lint/context.h"

void lint_settings(struct lint *lint);

#endif
