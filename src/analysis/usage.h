/* Who holds the GPUs, and which are free. Objects may come in any order; ask once all have.
 * It keeps some tens of bytes of a pod that wants a GPU, and nothing of any other. */
#pragma once

#include "base/arena.h"
#include "policy/policy.h"

/* These are never added up: seven slices are one GPU, and a share may be any part of one. */
enum gpu_form { FORM_WHOLE, FORM_SLICE, FORM_SHARE, FORM_COUNT };

/* Set the first three. */
struct usage {
    const struct policy *policy;
    time_t now;
    struct arena *arena; /* outlives the objects */
    bool knows_quotas;   /* for the caller to set before it asks: the ResourceQuotas were read */

    struct map namespaces; /* struct usage_namespace */
    struct list pods;
    struct map claims;
    struct map nodes;
    struct map devices;
    struct map pools;
    struct map texts;
};

/* A quota for one resource or device class. */
struct usage_quota {
    const char *name;
    int64_t hard;
    int64_t used; /* with what waits, as the API server counts */
};

struct usage_row {
    const char *group; /* NULL for the namespaces that lack the label */
    int64_t held[FORM_COUNT];
    int64_t claimed;   /* of those, through claims */
    int64_t waiting;   /* in any form, for pods that have no node yet */
    int64_t pods;      /* that hold some */
    double gpu_hours;  /* of whole GPUs, since their pods started */
    json_t *models;    /* how many of each are held */
    struct map quotas; /* struct usage_quota */
    bool is_unlimited; /* a namespace in it wants GPUs, and has no quota */
};

struct usage_namespace {
    const char *name;
    const json_t *labels; /* for the caller to set before it asks; NULL if unknown */

    struct usage_row row;
    json_t *asked;               /* by resource or device class, held or not */
    const char *not_terminating; /* the name of a quota with that scope, or NULL */
    bool has_deadlines;
    struct list notes;
};

struct usage_model {
    const char *name;
    enum gpu_form form;
    int64_t total;
    int64_t held;
    int64_t free; /* less than the rest where a node is cordoned or not ready */
};

struct usage_report {
    struct list rows; /* struct usage_row, the largest holder first */
    struct usage_row total;
    struct list models;    /* struct usage_model, by name */
    struct list notes;     /* sentences, on quotas that do not do what they seem to */
    size_t unread_claims;  /* that pods name */
    size_t unread_devices; /* that claims hold, and no slice describes */
};

/* Each fails, and adds nothing, if a field that it reads has the wrong type. Objects of a
 * namespaced kind must name their namespace. */
bool usage_add_pod(struct usage *usage, json_t *pod, struct error *error);
bool usage_add_claim(struct usage *usage, json_t *claim, struct error *error);
bool usage_add_quota(struct usage *usage, json_t *quota, struct error *error);
bool usage_add_node(struct usage *usage, json_t *node, struct error *error);
bool usage_add_slice(struct usage *usage, json_t *slice, struct error *error);

/* Call it once, in `arena`. `label` groups the namespaces; with NULL each has a row. It fails if a
 * namespace's labels are needed and unknown. */
bool usage_report(struct usage *usage, const char *label, struct usage_report *report,
                  struct error *error);

void usage_row_add(struct usage_row *sum, const struct usage_row *row);

/* The row's quotas as one figure: those for whole GPUs, or else the others. False if it has none,
 * or is unlimited. */
bool usage_row_quota(const struct usage_row *row, struct usage_quota *sum);
