/* For the files of the audit: its findings, and what a restart would make of them. */
#pragma once

#include "analysis/audit.h"

/* What the next pod would meet, as owners.h wants it: equal ones are one pointer. */
const struct outlook *audit_outlook(struct audit *audit, const struct decision *next);

void audit_findings_add(struct list *findings, struct audit_finding found);

/* Call it once the owners are known. Sorts the findings by them, and joins those that are alike. */
void audit_findings_settle(const struct audit *audit, struct list *findings, bool tells_restart);
