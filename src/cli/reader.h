/* A command's objects: those in its PATHs, or with no PATH the cluster's. */
#pragma once

#include "analysis/next_pod.h"
#include "cli/offline.h"
#include "cli/terminal.h"
#include "inventory/inventory.h"
#include "policy/pod_values.h"

/* clang-format off */
#define FLAGS_READER \
    {"namespace", 'n', "NAMESPACE", \
     "Of the cluster, only this one; in a PATH, for objects that name none", \
     .schema = &schema_namespace}, \
    {"namespace-labels", 0, "K=V,...", "For namespaces that a PATH does not hold", \
     .may_be_empty = true}, \
    FLAG_EXCLUDE
/* clang-format on */

/* Set the first four, and `fail` if wanted. */
struct reader {
    struct offline *offline; /* gets the namespaces' labels, if it wants them */
    struct list kinds;       /* struct inventory_kind: what to list. A PATH gives every kind */

    /* As in struct manifest_visitor. An object from the cluster has the line 0. */
    void *context;
    void (*take)(void *context, const struct manifest *manifest);
    void (*fail)(void *context, const struct error *error); /* after it is printed and counted */

    bool has_namespaced; /* whether the cluster gave an object of any namespace */
    bool is_cluster;
    const char *namespace; /* that --namespace names, or NULL */
    time_t now;
    struct progress progress;
    size_t errors;
    struct list unlisted; /* struct unlisted; each is named on standard error */
};

/* Returns false, having said why, if there can be no answer: the flags are wrong, or the cluster
 * or a required kind cannot be read. */
bool reader_run(struct reader *reader, const struct arguments *arguments);

/* Prints and counts an error. With a manifest, its place comes first. */
void reader_fail(struct reader *reader, const struct manifest *manifest, const struct error *error);

/* The object's namespace; where it names none, it is given that of --namespace, or `default`.
 * "" if what it names is not text. */
const char *reader_place_object(const struct reader *reader, json_t *object);

struct subject reader_subject_of(const struct reader *reader, const struct kind *kind,
                                 json_t *object);

/* Whether the object is a pod, or a workload that is built in or among `added`. A near miss, such
 * as `kind: pod`, is an error. */
bool reader_subject(struct reader *reader, const struct list *added,
                    const struct manifest *manifest, struct subject *subject);

/* For a command that gives a verdict. What was not read might have been refused, so a kind that
 * could not be listed is never STATUS_FINE. */
enum status reader_status(const struct reader *reader, bool has_refusal);

/* "pods.yaml:12", or "cluster". */
const char *manifest_place(const struct manifest *manifest);
