/* The narrowest grants that would admit the pods seen. */
#pragma once

#include "engine/decision.h"
#include "policy/policy.h"

/* Set the first four. */
struct suggestion {
    const struct policy *policy;
    enum mode least_mode;
    bool any_image;
    struct arena *arena; /* outlives the pods */
    struct map drafts;
    struct map watchers; /* for each namespace, a set of images */
};

/* Covers the pod's violations and hiding. Returns a sentence for each that no grant can name. */
struct list suggestion_add(struct suggestion *suggestion, const char *namespace,
                           const struct decision *decision);

/* By namespace and account. None has the name of a grant in the policy. */
json_t *suggestion_grants(const struct suggestion *suggestion);

/* Profiles that keep device plugins and exporters from being hidden from the GPUs. */
json_t *suggestion_profiles(const struct suggestion *suggestion);
