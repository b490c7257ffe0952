/* Tenant entries that do nothing, or that a tenant can get round. */
#pragma once

#include "analysis/lint/context.h"

void lint_tenant(struct lint *lint, const struct tenant *tenant);
