/* Settings that do not hold what they seem to. */
#pragma once

#include "analysis/lint/context.h"

/* Those at the top of the policy. */
void lint_settings(struct lint *lint);

/* `around` is what holds in one of the entry's namespaces. */
void lint_tenant_settings(struct lint *lint, const struct tenant *tenant, struct settings around);
