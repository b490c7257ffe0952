/* The kinds of object that gpugate judges: pods, and the workloads that make pods. */
#ifndef GPUGATE_K8S_KIND_H
#define GPUGATE_K8S_KIND_H

#include <stdbool.h>

struct kind {
    const char *group;
    const char *name;
    const char *const *template_keys; /* lead from the object to its pod; end with NULL */
    const char *controller;           /* the user that creates its pods; NULL for Pod */
    bool loses_node_affinity;         /* its controller replaces the required node affinity */
};

/* Ends with one that has no name. */
extern const struct kind kinds[];
extern const struct kind *const kind_pod;

/* NULL for any other kind. */
const struct kind *kind_find(const char *group, const char *name);

/* The same, whatever the group, the case, and blanks around the name. */
const struct kind *kind_find_loosely(const char *name);

#endif
