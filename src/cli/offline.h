/* What the commands that serve nothing share: their policy, and the namespaces' labels. */
#pragma once

#include "cli/command.h"
#include "cli/input/manifests.h"
#include "kube/client.h"

/* clang-format off */
#define FLAGS_OFFLINE_POLICY FLAG_POLICY, \
    {"installed-policy", 0, NULL, "Use the policy that the chart installed; --policy lies on top"}, \
    {"kubeconfig", 0, "F", "The cluster to ask (default: as kubectl finds it)"}
#define FLAG_NAMESPACE_LABELS \
    {"namespace-labels", 0, "K=V,...", "For namespaces that the input does not hold", \
     .may_be_empty = true}
/* clang-format on */

struct offline {
    const struct policy *policy;
    const char *notice; /* which policy it is, until that has been said */
    struct list excludes;
    json_t *labels;             /* by namespace, from the input */
    const json_t *other_labels; /* for any other namespace, or NULL */
};

/* Loads the policy that the flags name, with `files` on top, within the memory that the server
 * would allow. */
bool offline_open(struct offline *offline, const struct arguments *arguments, struct list files,
                  struct error *error);

/* Names the policy on standard error, once. Call it before the first answer, so that a command
 * which can give none prints its error alone. */
void offline_announce(struct offline *offline);

/* As manifests_read, but first learns the labels of the input's Namespaces if the policy has a
 * selector. */
void offline_read(struct offline *offline, const struct list *paths,
                  struct manifest_visitor visitor);

/* The same for an object or List that is already read. */
void offline_visit(struct offline *offline, const struct manifest *manifest,
                   struct manifest_visitor visitor);

/* NULL if they are unknown. */
const json_t *offline_labels(const struct offline *offline, const char *namespace);

/* Runs the job with a client for the cluster that the flags name. */
bool offline_ask_cluster(const struct arguments *arguments,
                         bool (*job)(void *context, struct kube *kube, struct error *error),
                         void *context, struct error *error);
