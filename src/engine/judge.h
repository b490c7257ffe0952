#pragma once

#include "engine/decision.h"
#include "engine/scope.h"

/* Judges the decision's pod or claim as it is, and fills in the verdict, violations and grants.
 * `old` is NULL but in an update. If `notes` is not NULL, it is told why each grant did or did not
 * match. */
void judge(struct scope *scope, enum occasion occasion, const struct pod *old,
           struct decision *decision, struct list *notes);
