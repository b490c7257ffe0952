/* Kubernetes' label selectors. `name` is a namespace's, or NULL for the labels of a pod. */
#pragma once

#include "codec/json.h"

/* The API server gives every namespace this label, with its name. */
#define NAME_LABEL "kubernetes.io/metadata.name"

/* The value of one of the namespace's labels, or NULL. */
const char *namespace_label(const char *name, const json_t *labels, const char *key);

/* The key of the first requirement that the namespace fails, or NULL if it is selected. `selector`
 * has matchLabels, matchExpressions or both, and their shape has been checked. */
const char *selector_mismatch(const json_t *selector, const char *name, const json_t *labels);

/* The keys that the selector reads, each once. */
struct list selector_keys(const json_t *selector);

/* As kubectl's --selector would take it: "team=a,tier in (x,y),!legacy". */
const char *selector_describe(const json_t *selector);
