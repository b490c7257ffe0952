/* What a change of policy would do to the next pod of each workload, and of each pod that has
 * none. Its memory follows the number of owners, not of pods. */
#pragma once

#include "analysis/next_pod.h"
#include "analysis/owners.h"

/* The gravest first. */
enum effect {
    EFFECT_REFUSED,
    EFFECT_ADMITTED,
    EFFECT_CHANGED,
    EFFECT_STILL_REFUSED,
    EFFECT_NONE,
};

struct diff {
    const struct policy *from; /* NULL for a cluster without gpugate */
    const struct policy *to;
    const struct policy *blank; /* it adds nothing */
    struct owners owners;
    struct map outlooks;
};

/* What befalls an owner. Owners that fare alike share the lists. */
struct outcome {
    enum effect effect;
    struct list names; /* of the rules that refuse or refused it, or of the fields that change */
    struct list lines; /* the same for a person: each violation, or each value */
};

struct diff_item {
    const struct owner *owner;
    const struct outcome *outcome;
    size_t pods; /* that run now */
};

/* The diff lives in the running arena. */
bool diff_begin(struct diff *diff, const struct policy *from, const struct policy *to,
                struct error *error);

/* Takes pods, workloads and claims' templates, in any order. Fails if one cannot be judged. */
bool diff_add(struct diff *diff, const struct subject *subject, struct error *error);

/* A struct diff_item for each owner and effect, by effect and then by owner. */
struct list diff_items(struct diff *diff);
