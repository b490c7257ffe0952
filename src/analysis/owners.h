/* Who makes each pod, and so what its replacement will be made from. Workloads and pods may come in
 * any order; ask once all have. Memory follows the number of owners, not of pods.
 *
 * An outlook is the caller's word on what a next pod would meet. Equal ones must be one pointer,
 * and outlive the owners. */
#pragma once

#include "base/arena.h"
#include "engine/decision.h"

/* A workload, or a pod that has no controller. */
struct owner {
    const char *namespace;
    const char *api_version;
    const char *kind;
    const char *name;
    const char *uid; /* "" if unknown */

    struct owner *branches[2]; /* in the tree by which it is found */
    struct owner *controller;
    struct replicas *replicas; /* of the pods that name it as their controller */
    const void *outlook;       /* of its templates; NULL if none could be judged */
    const char *containers;    /* their names; NULL if the templates are not whole pods */
    bool is_read;              /* and not only named by another object */
};

/* Pods of one controller that are alike. */
struct replicas {
    struct owner *owner;
    struct replicas *next;
    const char *containers;
    const void *outlook; /* of the stored pod, or NULL if that was not needed */
    const void *state;   /* whatever else the caller tells them apart by; or NULL */
    size_t pods;
};

/* Set `arena`, which outlives the objects. */
struct owners {
    struct arena *arena;
    bool drops_uids; /* set it to save memory */

    struct list all;    /* struct owner */
    struct owner *tree; /* all but bare pods, and workloads whose name came twice */
    struct map texts;
};

/* `preview` is the decision on the workload, of which `outlook` was made. Both may be NULL.
 * Leave out an idle workload: a cluster keeps many, and they will make no pod. */
void owners_add_workload(struct owners *owners, const json_t *workload,
                         const struct decision *preview, const void *outlook);

/* Whether the pod's template is known already, so that it needs no outlook of its own. */
bool owners_have_template(const struct owners *owners, const json_t *pod);

const struct replicas *owners_add_pod(struct owners *owners, const json_t *pod, const void *outlook,
                                      const void *state);

/* The outlook of the nearest template. But a pod with a container that the template lacks was
 * completed by an operator or another webhook, as the next will be, and keeps its own. */
const void *owners_outlook(const struct owners *owners, const struct replicas *replicas);

/* What its author would call it: the Deployment of a ReplicaSet, the CronJob of a Job. */
const struct owner *owners_top(const struct owners *owners, const struct owner *owner);

/* By namespace, kind and name. */
int owner_compare(const struct owner *a, const struct owner *b);

/* "Deployment team/web (3 pods)", safe for a terminal. */
const char *owner_describe(const struct owner *owner, size_t pods);

/* With `namespace`, `owner` as "Kind/name", and `pods`. */
json_t *owner_to_json(const struct owner *owner, size_t pods);
