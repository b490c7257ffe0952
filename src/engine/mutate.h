/* Gives a pod what the policy holds for it. */
#ifndef GPUGATE_ENGINE_MUTATE_H
#define GPUGATE_ENGINE_MUTATE_H

#include "engine/patch.h"
#include "policy/policy.h"

#define ANNOTATION_PROFILES "gpugate.io/profiles"
#define ANNOTATION_SKIPPED "gpugate.io/skipped"
#define ANNOTATION_SKIP_PROFILES "gpugate.io/skip-profiles"

struct mutation {
    struct patch patch;   /* its paths start at the object, not at a workload's template */
    struct list profiles; /* the names of those that apply */
    struct list skipped;  /* the names of those that match and may not apply */
    struct list warnings;
};

/* Both change the pod's JSON in place. If `notes` is not NULL, it is told why each profile did or
 * did not apply. */
struct mutation mutate_new_pod(const struct scope *scope, const struct pod *pod,
                               struct list *notes);

/* For pods/ephemeralcontainers: hides the containers that `old` lacks. */
struct mutation mutate_new_containers(const struct scope *scope, const struct pod *pod,
                                      const struct pod *old);

#endif
