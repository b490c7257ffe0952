/* Where a cluster serves a kind. */
#pragma once

#include "api/request.h"

/* Set `kube`. It remembers the server's answers, in the running arena. */
struct discovery {
    struct kube *kube;
    struct map answers;
};

struct resource {
    const char *api_version;
    const char *plural; /* NULL if the cluster does not serve the kind */
    bool is_namespaced;
};

/* Takes the version that the cluster prefers, of those that have the kind. */
bool discovery_find(struct discovery *discovery, const char *group, const char *kind,
                    struct resource *resource, struct error *error);
