/* Which nodes a pod allows, by its nodeSelector and its required node affinity. */
#pragma once

#include "k8s/pod.h"

#define NODE_TERMS \
    "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"

/* The terms of the required node affinity, or NULL. A node need fit only one. */
json_t *pod_node_terms(const struct pod *pod);

/* Whether every node that the pod allows has the label `key`, with a value that matches `pattern`.
 */
bool pod_is_confined_to(const struct pod *pod, const char *key, const char *pattern);

/* If every node that the pod allows has one of the label `keys`, one of those; otherwise NULL. */
const char *pod_confining_key(const struct pod *pod, const struct list *keys);
