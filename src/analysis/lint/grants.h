/* Grants that cover nothing, or more than they seem to. */
#pragma once

#include "analysis/lint/context.h"

void lint_grant(struct lint *lint, const struct grant *grant);
