/* What users read: refusals and warnings. */
#pragma once

#include "engine/decision.h"

/* Controllers copy a refusal into their status, which must fit in etcd. */
#define VIOLATIONS_LISTED_MAX 1000

/* Once all warnings on one request pass 4,096 characters, the API server cuts each to 256 and drops
 * the rest. Each webhook keeps to a share, in bytes, that leaves room for the other. */
#define WARNING_MAX 256
#define MUTATION_WARNINGS_MAX 1000
#define VIOLATION_WARNINGS_MAX 3000

/* For a decision that is not `allowed`. */
const char *word_refusal(const struct decision *decision, const char *namespace);

/* The helpText that ends a refusal, on one line; or "". */
const char *word_help(const struct decision *decision);

/* Adds the lines of own_limits to `warnings`. The API server cuts them only if all are too many. */
void word_limits(const struct list *lines, struct list *warnings);

/* The notices, and the violations from `warn` up to `strictest`. MODE_ENFORCE is for a workload,
 * which is admitted although its pods will be refused. */
struct list word_warnings(const struct decision *decision, enum mode strictest);
