/* The kinds of object that gpugate judges: pods, the workloads that make pods, and DRA's claims. */
#pragma once

#include "base/list.h"

/* Where pods lie, seen from one place of an object. Each list ends with NULL, or is NULL. In a path
 * "*" is each item of a list or map, "a|b" is both keys, and "" is the place itself. */
struct layout {
    const char *const *templates; /* whole pod templates */
    bool may_be_empty;            /* they need no container */
    const char *const *objects;   /* whole objects of any kind */

    /* Where this template names no account, its pods get one that is named after the object. */
    struct {
        const char *template; /* its path */
        const char *suffix;   /* of the account's name */
        const char *if_true;  /* only if this key of the place is true; or NULL */
        const char *if_api;   /* only in this apiVersion; or NULL */
    } own_account;

    /* The rest make one partial pod, which an operator completes. */
    bool is_spec;                  /* the place holds fields of a pod's spec */
    const char *const *not_spec;   /* but these keys mean something else */
    const char *const *containers; /* bare containers */

    /* Text that holds YAML. */
    const char *const *spec_texts;
    const char *const *object_texts;

    struct {
        const char *const *paths;
        const struct layout *layout;
    } below[3];
};

/* A place that holds fields of a spec, and one that is a bare container. */
extern const struct layout layout_spec, layout_container;

enum {
    KIND_LOSES_AFFINITY = 1, /* its controller replaces the required node affinity */
    KIND_NO_METADATA = 2,    /* its templates have only a spec */
    KIND_ROLLS = 4,          /* its templates may change once it is made */
    KIND_COMPLETED = 8,      /* its templates may get their GPUs from elsewhere */
    KIND_STRICT = 16,        /* its API rejects some fields of a pod, tolerations among them */
    KIND_CLUSTER_WIDE = 32,
};

struct kind {
    const char *group;
    const char *name;
    const char *plural;          /* NULL for a kind that a policy adds */
    const struct layout *layout; /* NULL for a claim */
    unsigned traits;
    const char *controller;     /* the user that creates its pods; NULL if that is unknown */
    const char *instead;        /* the path of what may stand in for all its templates, or NULL */
    const struct layout *added; /* further places, from a policy; or NULL */
};

/* Ends with one that has no name. */
extern const struct kind kinds[];
extern const struct kind *const kind_pod;

/* Among `added`, a list of struct kind that may be NULL, and then among the built-in kinds. */
const struct kind *kind_find(const struct list *added, const char *group, const char *name);

/* For a kind that is unknown: the built-in one that a slip of case or blanks would explain.
 * A group without a dot is Kubernetes' own and holds no custom kind, so there a slip of the group
 * or of the spelling counts too. */
const struct kind *kind_find_near_miss(const char *group, const char *name);
const char *kind_describe_near_miss(const json_t *object, const struct kind *meant);

bool kind_is_workload(const struct kind *kind);
