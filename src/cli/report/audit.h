/* The output formats of `gpugate audit`. With `is_partial`, the audit lacks some of the cluster's
 * pods, so no grant is called unused. */
#ifndef GPUGATE_CLI_REPORT_AUDIT_H
#define GPUGATE_CLI_REPORT_AUDIT_H

#include "analysis/audit.h"

void audit_print_text(const struct audit *audit, bool is_partial);
void audit_print_json(const struct audit *audit, bool is_partial);

#endif
