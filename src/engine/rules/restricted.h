/* What the rules that `restricted` adds to Baseline share. They leave to Baseline what it reports,
 * and do not refuse again what a grant allows. */
#pragma once

#include "engine/rules/rule.h"

/* As rule_report_context. A grant that lets the container be privileged covers it too. */
struct violation *restricted_report(struct inspection *inspection,
                                    const struct container *container, const char *field,
                                    const char *value, const char *does);

/* Lets a grant of the capability cover the violation, unless one of privilege does. */
void restricted_excuse_by_capability(struct violation *violation, const char *name);
