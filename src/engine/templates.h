/* --mutate-workloads: puts the account and the tolerations into a workload's templates, for those
 * who read a template before any pod exists, such as Kueue and OpenShift's SCC admission. */
#pragma once

#include "engine/decision.h"
#include "engine/scope.h"

/* On the workload: what gpugate put into its templates, a line each, so that it can be taken out
 * once no profile gives it. */
#define ANNOTATION_ADDED "gpugate.io/added"

/* Changes `object` in place, and fills in the decision's patch. `old_object` is NULL on creation.
 */
void templates_mutate(struct scope *scope, const struct kind *kind, json_t *object,
                      json_t *old_object, struct decision *decision);
