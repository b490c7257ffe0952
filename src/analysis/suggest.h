/* The narrowest grants that would admit the pods seen. */
#ifndef GPUGATE_ANALYSIS_SUGGEST_H
#define GPUGATE_ANALYSIS_SUGGEST_H

#include "engine/rules/rule.h"

/* Set the first three. */
struct suggestion {
    const struct policy *policy;
    bool any_image;
    struct arena *arena; /* outlives the pods */
    struct map drafts;
};

/* Covers the pod's violations. Returns a sentence for each that no grant can name exactly: above
 * all, a `*` that a tenant wrote into an image or path must not become a wildcard. */
struct list suggestion_add(struct suggestion *suggestion, const char *namespace,
                           const struct pod *pod, const struct list *violations);

/* By namespace and account. None has the name of a grant in the policy. */
json_t *suggestion_grants(const struct suggestion *suggestion);

#endif
