/* Settings that do nothing, or that a pod can go round. */
#pragma once

#include "analysis/lint/context.h"

void lint_settings(struct lint *lint);
