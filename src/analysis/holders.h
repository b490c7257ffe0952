/* What one pod would have to be granted, by who in it would hold each grant. */
#pragma once

#include "engine/decision.h"

/* A container, or the whole pod. */
struct holder {
    json_t *images;        /* sorted; NULL for any */
    const char *container; /* its name, if another would pass for it by image; else NULL */
    const char *watcher;   /* its image, if it is a node agent that hiding would break; else NULL */
    struct list violations;
};

struct holders_query {
    const char *namespace;
    const struct decision *decision;
    enum mode least_mode;
    bool any_image;
};

/* A list of struct holder. Adds a sentence to `obstacles` for each violation that no grant can name
 * exactly: above all, a `*` that a tenant wrote into an image or path must not become a wildcard.
 */
struct list holders_find(const struct holders_query *query, struct list *obstacles);
