/* The policy that the chart installed, found as the server finds it: through the arguments and
 * volumes of its Deployment. */
#pragma once

#include "api/client.h"

struct installed {
    const char *deployment;   /* "namespace/name" */
    struct list files;        /* struct file, in order */
    struct map folders;       /* as in struct policy */
    const json_t *selector;   /* of the namespaces that the API server sends it */
    const char *registration; /* its text; NULL before version 0.2.0 */
};

bool installed_policy_read(struct kube *kube, struct installed *installed, struct error *error);
