/* What would happen to a manifest. `check`, `suggest` and `test` all start from this. */
#pragma once

#include "admission/webhooks.h"
#include "analysis/unknown_kinds.h"
#include "cli/reader.h"

/* clang-format off */
#define FLAGS_SUBMISSION FLAGS_OFFLINE_POLICY, FLAGS_READER, \
    {"as", 0, "USER", "The user who submits them, for exemptions"}, \
    {"as-group", 0, "GROUP", "A group of that user; may be repeated"}
/* clang-format on */

/* What a review would say, and a manifest does not. A recorded review has its own. */
struct submission {
    struct offline offline;
    const char *namespace;
    const char *user;
    struct list groups;
    time_t now;
    bool explain;
};

bool submission_from_flags(struct submission *submission, const struct arguments *arguments,
                           struct error *error);

struct result {
    const struct manifest *manifest;
    json_t *object; /* as mutated; of a review, the object in it */
    bool judged;    /* false for other kinds, which pass through */
    const char *kind;
    const char *namespace;
    const char *name;
    const char *template; /* its path, or "" */
    bool names_template;  /* in its title; a Deployment has no need to */
    bool is_first;        /* of its object's results */
    struct decision decision;
};

/* Whether an object of the cluster tells nothing of the pods to come: it has finished, or it is a
 * ReplicaSet or Job for which its controller and its pods speak. */
bool object_is_spent(const json_t *object);

/* A struct result for each of a workload's templates, and else one. */
struct list results_of(struct submission *submission, const struct manifest *manifest);

/* "Pod team-a/web" or "RayCluster team-a/ray spec.headGroupSpec.template", safe for a terminal. */
const char *result_title(const struct result *result);

/* If the object could not be read, fills `error` with its place and the cause. */
bool result_is_unreadable(const struct result *result, struct error *error);

/* Says on standard error which kinds were not judged. */
void results_note_unknown(const struct unknown_kinds *unknown);
