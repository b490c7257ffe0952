/* One of the writer's jobs. A pass reads the cluster afresh and mends what differs, so a task has
 * no state to lose, and may be killed after any write. */
#pragma once

#include "base/log.h"
#include "http/prometheus.h"
#include "kube/objects.h"
#include "policy/policy.h"

/* On everything that the writer makes. */
#define MANAGED_BY_LABEL "app.kubernetes.io/managed-by"
#define MANAGED_BY "gpugate"

struct task_settings {
    const char *name; /* of the Service and the webhook configurations; others' names begin so */
    const char *namespace;
    struct list scc_accounts;
    unsigned days;     /* that a certificate is valid */
    unsigned overlap;  /* seconds between the steps of a rotation */
    unsigned interval; /* seconds between audits */
};

struct pass {
    const struct task_settings *settings;
    const struct policy *policy;
    struct kube *kube;
    time_t now; /* when it began */

    /* For the task to fill in. */
    double next_in; /* seconds until a pass is due, if no change comes first */
    struct prometheus_page metrics;
    struct error error;

    size_t writes;
    size_t failures;
    struct map notes;
    const struct map *earlier_notes;
};

struct task {
    const char *name;

    /* Returns false, with pass->error, if it cannot go on. One object's failure does not stop it.
     */
    bool (*run)(struct pass *pass);

    /* NULL, or gives each struct kube_target in which a change calls for a pass. */
    struct list (*follows)(const struct task_settings *settings, const struct policy *policy);
};

extern const struct task task_accounts, task_certificates, task_reports;

/* Calls for a pass at that time, if it is still to come and none is due sooner. */
void pass_again_at(struct pass *pass, time_t time);

/* Logs something, unless the pass before said it too. */
void pass_note(struct pass *pass, enum log_level level, const char *text);

/* Takes the outcome of a write, whose error is pass->error, and logs and counts it. A conflict is
 * no failure: it calls for another pass. Returns `written`. */
bool pass_record(struct pass *pass, bool written, const char *action,
                 const struct kube_target *target);

bool is_managed(const json_t *object);
const struct kube_target *target_copy(struct kube_target target);
