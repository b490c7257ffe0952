/* --mutate-workloads: puts the account, the tolerations, the priority class and the pool into a
 * workload's templates, for those who read one before any pod exists, such as Kueue and OpenShift's
 * SCC admission.
 *
 * A template gets a record, which its pods inherit, so they are still decided afresh. The workload
 * gets the same lines, each after its template's pointer: not every template can hold annotations,
 * and the chart must see from the outside that a workload was changed. */
#pragma once

#include "engine/decision.h"
#include "engine/scope.h"

/* Changes `object` in place, and fills in the decision's patch. `old_object` is NULL on creation.
 */
void templates_mutate(struct scope *scope, const struct kind *kind, json_t *object,
                      json_t *old_object, struct decision *decision);

/* For the preview of one template: warns where it is not enough that only its pods get the pool. */
void templates_warn_of_pool(const struct kind *kind, const json_t *object,
                            struct decision *preview);
