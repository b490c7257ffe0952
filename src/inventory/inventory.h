/* Reads every object of some kinds from a cluster: a page at a time, and one object in memory. */
#pragma once

#include "api/client.h"
#include "k8s/kind.h"

/* A kind to list. The cluster is asked where it serves a group that has a dot; any other group is
 * Kubernetes' own, at v1, and needs `plural` and `is_cluster_wide`. */
struct inventory_kind {
    const char *group;
    const char *name;
    const char *plural;
    bool is_cluster_wide;
    bool is_required; /* there is no answer without it */
};

extern const struct inventory_kind inventory_pods, inventory_claim_templates;

bool inventory_kind_is(const struct inventory_kind *kind, const json_t *object);

/* A list of struct inventory_kind: each kind of workload, with those that a policy has `added`,
 * and then pods. */
struct list inventory_workloads_and_pods(const struct list *added);

struct inventory {
    struct list kinds;     /* struct inventory_kind, listed in this order */
    const char *namespace; /* NULL for all. Cluster-wide kinds are listed in any case */
    json_t *labels;        /* if set, gets each namespace's labels before its objects are taken */

    /* The object has its apiVersion and kind. It, and all that `take` allocates, is released when
     * that returns; arena_switch keeps something longer. */
    void *context;
    void (*take)(void *context, json_t *object);

    /* Gets a struct unlisted for each kind that the cluster serves, and would not list. */
    struct list unlisted;
};

struct unlisted {
    const struct inventory_kind *kind;
    const char *name; /* "CronJob.batch" */
    const char *cause;
};

/* Fails if the server gives no answer, or the labels or a required kind cannot be listed. */
bool inventory_take(struct kube *kube, struct inventory *inventory, struct error *error);

/* Adds to `labels` those of one namespace, or with NULL of each. */
bool inventory_labels(struct kube *kube, const char *namespace, json_t *labels,
                      struct error *error);
