/* The policy that the chart installed, found as the server finds it: through the arguments and
 * volumes of its Deployment. */
#pragma once

#include "kube/client.h"

/* Fills `files` with struct file, in order, and `folders` as in struct policy. Returns the
 * Deployment as "namespace/name", or NULL. */
const char *installed_policy_read(struct kube *kube, struct list *files, struct map *folders,
                                  struct error *error);
