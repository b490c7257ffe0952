/* For the files of the audit: its findings, and what a restart would make of them. */
#pragma once

#include "analysis/audit.h"

/* What the next pod would meet, as owners.h wants it: equal ones are one pointer. */
const struct outlook *audit_outlook(struct audit *audit, const struct decision *next);

void audit_findings_add(struct list *findings, struct audit_finding found);

/* A lasting copy of a pod's findings. Equal ones are one pointer, which most pods then share. */
const struct list *audit_state(struct audit *audit, const struct list *findings);

bool audit_is_expiring(const struct audit *audit, const char *last_day, time_t expiry);
