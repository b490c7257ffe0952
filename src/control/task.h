/* One of the writer's jobs. A pass reads the cluster afresh and mends what differs, so a task has
 * no state to lose, and may be killed after any write. */
#pragma once

#include "analysis/registration.h"
#include "api/objects.h"
#include "base/arena.h"
#include "base/log.h"
#include "engine/scope.h"
#include "http/prometheus.h"

/* On everything that the writer makes. */
#define MANAGED_BY_LABEL "app.kubernetes.io/managed-by"
#define MANAGED_BY "gpugate"

#define RBAC_GROUP "rbac.authorization.k8s.io"

struct task_settings {
    const char *name; /* of the Service and the webhook configurations; others' names begin so */
    const char *namespace;
    struct list scc_accounts;
    unsigned days;     /* that a certificate is valid */
    unsigned overlap;  /* seconds between the steps of a rotation */
    unsigned interval; /* seconds between audits, and between readings of the quotas */
};

struct pass {
    const struct task_settings *settings;
    const struct policy *policy;
    const struct registration *registration;
    struct kube *kube;
    time_t now;          /* when it began */
    struct arena *arena; /* that it runs in */

    /* For the task to fill in. */
    double next_in; /* seconds until a pass is due, if no change comes first */
    struct prometheus_page metrics;
    struct error error;

    size_t writes;
    double last_write; /* by clock_seconds */
    size_t failures;
    struct map notes;
    const struct map *earlier_notes;
};

/* A collection in which a change calls for a pass. */
struct followed {
    struct kube_target target;

    /* Then only a deletion does, or a change to one of ours outside its status. A cluster makes
     * accounts, and counts pods into quotas, all day. */
    bool is_kept;
};

struct task {
    const char *name;

    /* Returns false, with pass->error, if it cannot go on. */
    bool (*run)(struct pass *pass);

    /* NULL, or gives a list of struct followed. Each takes a thread and a connection. */
    struct list (*follows)(const struct task_settings *settings);
};

extern const struct task task_accounts, task_certificates, task_quotas, task_reports;

/* Calls for a pass at that time, if it is still to come and none is due sooner. */
void pass_again_at(struct pass *pass, time_t time);

/* Logs something, unless the pass before said it too. */
void pass_note(struct pass *pass, enum log_level level, const char *text);

/* Takes the outcome of a write, whose error is pass->error, and logs and counts it. A conflict is
 * no failure: it calls for another pass. Returns `written`. */
bool pass_record(struct pass *pass, bool written, const char *action,
                 const struct kube_target *target);

/* Whether this release's webhook is called for the namespace. Another release may have the rest. */
bool pass_covers(const struct pass *pass, const char *namespace, const json_t *labels);

/* Visits each namespace that it covers, but for those that are exempt or being deleted. `visit`
 * runs in an arena that is released when it returns. */
bool pass_visit_namespaces(struct pass *pass, void (*visit)(void *context, struct scope *scope),
                           void *context);

/* What that lists. */
extern const struct kube_target all_namespaces;

/* The name of the chart's ClusterRole for one of the writer's duties, such as "scc". */
const char *role_name(const struct task_settings *settings, const char *duty);

struct followed *followed_new(struct kube_target target);
