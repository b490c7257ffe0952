/* What a suggestion has gathered so far. */
#pragma once

#include "engine/decision.h"
#include "engine/scope.h"

/* Set the first four. The rest are filled in as pods are covered. */
struct suggestion {
    const struct policy *policy;
    enum mode least_mode;
    bool any_image;
    struct arena *arena; /* outlives the pods */
    struct map drafts;
    struct map watchers; /* for each namespace, a set of images */
    struct map needs;    /* for each namespace, what its tenant entries must allow */
};
