/* What a rule is given, and how it reports. A new rule is one file here, one row in
 * policy/rule_table.h and its fields in pod/shape.c. */
#ifndef GPUGATE_ENGINE_RULES_RULE_H
#define GPUGATE_ENGINE_RULES_RULE_H

#include "base/text.h"
#include "policy/policy.h"

/* One rule, field and value. */
struct violation {
    enum rule_id rule;
    const struct container *container; /* NULL for a field of the pod */
    const char *field;                 /* its full path */
    const char *problem;               /* names the offender, and never a variable's value */
    const char *remedy;

    const char *value;     /* tells it from another of the same field; never shown */
    const char *host_path; /* clean; for hostPath */
    bool writable;
    const char *capability; /* for capabilities */

    /* Set when it is judged, if it stands. */
    enum mode mode;
    const char *advice;  /* the remedy, or how to come by a grant */
    const char *message; /* problem, field and advice */
};

struct inspection {
    const struct scope *scope;
    const struct pod *pod;

    /* The pod whose GPU requests count, when `pod` holds only what a profile declares for it. */
    const struct pod *requester;

    /* Whether the pod is being created, so that its author and no scheduler wrote its nodeName. */
    bool is_new;

    /* Whether containers without a GPU must already be hidden from them, and which need not be
     * because they were there before. */
    bool expects_hiding;
    struct map old_containers;

    enum rule_id rule;
    struct list violations;
};

/* A rule has a check of the pod, of each container, or both. */
struct rule {
    void (*check_pod)(struct inspection *inspection);
    void (*check_container)(struct inspection *inspection, const struct container *container);

    /* Called with NULL for the pod's securityContext, then with each container for its own. */
    void (*check_context)(struct inspection *inspection, const struct container *container,
                          const json_t *context);
    const char *remedy;
};

#define RULE_DECLARE(id, file, ...) extern const struct rule rule_##file;
RULE_TABLE(RULE_DECLARE)

/* Records that the container, or the pod if it is NULL, `does` something. `field` is relative to
 * the container, or to the pod. */
struct violation *rule_report(struct inspection *inspection, const struct container *container,
                              const char *field, const char *value, const char *does);

/* The same, for a `field` relative to the securityContext of the container or the pod. */
struct violation *rule_report_context(struct inspection *inspection,
                                      const struct container *container, const char *field,
                                      const char *value, const char *does);

/* Runs `rules`, and returns the struct violation that they find. */
struct list rules_inspect(struct inspection inspection, rule_set rules);

/* The rules whose mode is `least` or stricter. */
rule_set rules_at_least(const struct settings *settings, enum mode least);

#endif
