/* What pods and claims hold, or wait for. */
#pragma once

#include "analysis/usage.h"

/* The namespace's entry, made if it is new. It runs in usage->arena. */
struct usage_namespace *demand_namespace(struct usage *usage, const char *name);

/* Counts every pod and claim into its namespace's row, and into the stock that it holds. Sets the
 * report's counts of what was not read. */
void demand_settle(struct usage *usage, struct usage_report *report);

/* Adds to a member of a map of numbers. */
void demand_count(json_t *counts, const char *key, int64_t more);
