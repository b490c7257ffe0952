/* The narrowest policy that, laid over another, would admit the pods seen. */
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

/* Covers the violations and hiding of a pod or claim that was decided with these facts. Returns a
 * sentence for each violation that nothing can name. */
struct list suggestion_cover(struct suggestion *suggestion, const struct facts *facts,
                             const struct decision *decision);

/* `grants`, then `tenants` and `profiles` if there are any. No entry has the name of one in the
 * policy. */
json_t *suggestion_document(const struct suggestion *suggestion);
