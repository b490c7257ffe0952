/* What the pods of each service account need to be granted. */
#ifndef GPUGATE_ANALYSIS_SUGGEST_H
#define GPUGATE_ANALYSIS_SUGGEST_H

#include "engine/rules/rule.h"

/* Zero is empty. */
struct needs {
    struct map accounts;
};

/* Why no grant can name exactly what the violation needs, or NULL. Above all, a `*` that a tenant
 * wrote into an image or path must not become a wildcard. */
const char *needs_obstacle(const char *namespace, const struct pod *pod,
                           const struct violation *violation, bool any_image);

/* Copies what it keeps into the running arena. */
void needs_add(struct needs *needs, const char *namespace, const struct pod *pod,
               const struct violation *violation);

/* One grant for each account, in order of name. None has the name of a grant in `policy`. */
json_t *needs_to_grants(const struct needs *needs, const struct policy *policy, bool any_image);

#endif
