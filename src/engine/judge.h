#ifndef GPUGATE_ENGINE_JUDGE_H
#define GPUGATE_ENGINE_JUDGE_H

#include "engine/rules/rule.h"

struct judgement {
    struct list violations; /* those that stand, each with its mode and message */
    struct map grants;      /* a set: the names of the grants that covered the rest */
    bool refused;
};

/* Judges a pod as it will be stored. `old` is NULL on CREATE. If `notes` is not NULL, it is told
 * why each grant did or did not match. */
struct judgement judge_pod(const struct scope *scope, const struct pod *pod, const struct pod *old,
                           struct list *notes);

#endif
