/* The output formats of `gpugate audit`. With `is_partial`, the audit lacks some of the cluster's
 * pods, so no grant is called unused. `access` is NULL where RBAC was not read. */
#pragma once

#include "analysis/audit.h"
#include "analysis/root_access.h"

void audit_print_text(const struct audit *audit, const struct root_access *access, bool is_partial);
void audit_print_json(const struct audit *audit, const struct root_access *access, bool is_partial);
