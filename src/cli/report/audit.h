/* The output formats of `gpugate audit`. With `is_partial`, the audit lacks some of the cluster's
 * pods, so no grant is called unused. */
#pragma once

#include "analysis/audit.h"

void audit_print_text(const struct audit *audit, bool is_partial);
void audit_print_json(const struct audit *audit, bool is_partial);
