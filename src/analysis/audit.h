/* What runs now: stored pods judged as they are, one at a time, and added up. Its memory follows
 * the number of owners, not of pods. */
#pragma once

#include "analysis/next_pod.h"
#include "analysis/owners.h"

#define AUDIT_EXPIRY_DAYS 30

/* Set the first three. */
struct audit {
    const struct policy *policy;
    time_t now;
    struct arena *arena; /* outlives the pods */

    size_t finished; /* pods that were left out */
    struct map namespaces;
    struct owners owners;
    struct map outlooks;
    struct map states;
    struct map uncounted;   /* by device class, an extendedResourceName that the policy misses */
    struct map used_grants; /* a set */
};

/* What would come of a finding if its pods were deleted, and made again. */
enum restart {
    RESTART_MENDS,
    RESTART_REFUSED,
    RESTART_STAYS, /* the replacement is admitted, and breaks the rule too */
};

extern const char *const restart_names[];

/* Each says what the finding's message is. */
enum finding_type {
    FINDING_VIOLATION, /* the violation's */
    FINDING_UNMUTATED, /* the profiles and keys that they lack, with commas between */
    FINDING_BLOCKED,   /* the rules that would refuse their replacements, likewise */
    FINDING_OVERDUE,   /* the maxGPURuntime that they have outlasted */
    FINDING_GRANT,     /* the name of a grant that they depend on */
    FINDING_TENANT,    /* likewise of a tenant entry, if that is about to expire */
};

/* What holds for some pods of one owner. */
struct audit_finding {
    enum finding_type type;
    enum rule_id rule; /* these three only of a violation */
    enum mode mode;
    const char *field;
    const char *message;

    const struct owner *owner;
    size_t pods;
    enum restart restart;
};

struct audit_privilege {
    const char *account;
    const struct grant *grant;
    rule_set rules;
    size_t pods;
};

struct audit_counts {
    size_t pods;
    size_t exempt_pods;
    size_t gpu_pods;
    size_t gpus;            /* held: a pod that waits for a node holds none */
    size_t privileged_pods; /* exempt ones too */
    size_t violations;      /* one for each pod that has it */
    size_t refused_pods;    /* that break an enforced rule */
    size_t unmutated_pods;
    size_t overdue_pods; /* with a GPU, that have run for longer than maxGPURuntime */
    size_t blocked_pods; /* whose replacements would be refused, whether they break a rule or not */
};

struct audit_namespace {
    const struct audit *audit;
    const char *name;
    struct audit_counts counts;
    struct map privilege; /* struct audit_privilege */
    struct list replicas; /* the state of each is a list of findings that have no owner yet */
};

/* A grant or a tenant entry, and the pods that depend on it. */
struct audit_use {
    const char *name;
    const struct node *origin;
    const char *last_day; /* "" if it never expires */
    time_t expiry;
    size_t pods;
    struct list dependents; /* struct audit_finding */
};

/* Adds a pod. `labels` are its namespace's, or NULL if unknown. Fails, and adds
 * nothing, if the pod cannot be read or the labels are needed. The error names the pod. */
bool audit_add(struct audit *audit, json_t *pod, const json_t *labels, struct error *error);

/* A workload gives its pods their owner, and the template of their replacements. It may come before
 * or after them, but before is faster. One that cannot be read leaves that to its pods. */
void audit_add_workload(struct audit *audit, const struct subject *workload);

void audit_add_device_class(struct audit *audit, const json_t *device_class);

/* Ask the rest only once all is added. */

/* struct audit_namespace, by name. */
struct list audit_namespaces(const struct audit *audit);

/* struct audit_finding, joined and in order of owner. They are made anew in the running arena, so
 * that a large cluster's need never be held all at once. */
struct list audit_findings(const struct audit_namespace *namespace, enum finding_type type);

void audit_counts_add(struct audit_counts *sum, const struct audit_counts *counts);
struct audit_counts audit_total(const struct audit *audit);

/* Lists of struct audit_use. An expired grant is unused. What is expiring ends within
 * AUDIT_EXPIRY_DAYS. A pod depends on a tenant entry if it would break a rule without it. */
struct list audit_unused_grants(const struct audit *audit);
struct list audit_expiring_grants(const struct audit *audit);
struct list audit_expiring_tenants(const struct audit *audit);
