/* What the commands that serve nothing share: their policy, and the namespaces' labels. */
#pragma once

#include "api/client.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/input/manifests.h"

/* clang-format off */
#define FLAGS_CLUSTER \
    {"kubeconfig", 0, "F", "The cluster to ask (default: as kubectl finds it)"}, \
    {"context", 0, "NAME", "The kubeconfig's context (default: its current one)"}
#define FLAGS_OFFLINE_POLICY FLAG_POLICY, \
    {"installed-policy", 0, NULL, "Use the policy that the chart installed; --policy lies on top"}, \
    FLAGS_CLUSTER
/* clang-format on */

struct offline {
    const struct policy *policy;  /* as it takes effect: it exempts what `unsent` does */
    const struct policy *written; /* as the server holds it */
    const struct file *unsent;    /* see unsent.h; or NULL */
    bool is_installed;
    const char *registration; /* as in struct installed */
    const char *notice;       /* which policy it is, until that has been said */
    struct list excludes;

    bool wants_labels;          /* set if the policy needs them; a command may set it too */
    json_t *labels;             /* by namespace, from the input */
    json_t *cluster_labels;     /* likewise, from the cluster; or NULL */
    const json_t *other_labels; /* for any other namespace, or NULL */
};

/* Loads the policy that the flags name, with `files` on top, within the memory that the server
 * would allow. */
bool offline_open(struct offline *offline, const struct arguments *arguments, struct list files,
                  struct error *error);

/* The same for a policy that other flags name: `names`, on top of the installed one if asked. */
bool offline_load(struct offline *offline, const struct arguments *arguments, bool is_installed,
                  struct list names, struct error *error);

/* Has the policy exempt what a document from unsent.h does. Accepts NULL. */
bool offline_leave_out(struct offline *offline, const struct file *unsent, struct error *error);

/* Names the policy on standard error, once. Call it before the first answer, so that a command
 * which can give none prints its error alone. */
void offline_announce(struct offline *offline);

/* As manifests_read, but first learns the labels of the input's Namespaces if they are wanted. */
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
