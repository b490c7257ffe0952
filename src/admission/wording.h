/* What users read: refusals and warnings. */
#ifndef GPUGATE_ADMISSION_WORDING_H
#define GPUGATE_ADMISSION_WORDING_H

#include "admission/decide.h"

/* Controllers copy a refusal into their status, which must fit in etcd. */
#define VIOLATIONS_LISTED_MAX 1000

/* Once all warnings on one request pass 4,096 characters, the API server cuts each to 256 and drops
 * the rest. Each webhook keeps to a share, in bytes, that leaves room for the other. */
#define WARNING_MAX 256
#define MUTATION_WARNINGS_MAX 1000
#define VIOLATION_WARNINGS_MAX 3000

/* For a decision that is not `allowed`. */
const char *word_refusal(const struct request *request, const struct decision *decision);

struct list word_pod_warnings(const struct decision *decision);

/* Also warns of the violations for which the workload's pods will be refused. */
struct list word_workload_warnings(const struct decision *decision);
const char *word_unchecked_workload(const char *why);

#endif
