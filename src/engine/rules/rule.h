/* What a rule is given, and how it reports. */
#pragma once

#include "base/text.h"
#include "engine/decision.h"
#include "engine/scope.h"

struct inspection {
    struct scope *scope; /* may be NULL for the policy's `power_rules` */
    const struct pod *pod;
    const struct claim *claim; /* instead of a pod */

    /* The pod whose GPU requests count, when `pod` is a profile's sample. */
    const struct pod *requester;

    /* Whether the pod is being created, so that no scheduler has written to it. */
    bool is_new;

    /* Whether the mutator should have seen its containers, but for those that were there before. */
    bool is_mutated;
    const struct pod *old; /* NULL but in an update */
    struct map old_containers;

    enum rule_id rule;
    struct list violations;
};

struct edit;

/* A rule has any of these checks. */
struct rule {
    void (*check_pod)(struct inspection *inspection);
    void (*check_container)(struct inspection *inspection, const struct container *container);

    /* Called with NULL for the pod's securityContext, then with each container for its own. */
    void (*check_context)(struct inspection *inspection, const struct container *container,
                          const json_t *context);
    void (*check_claim)(struct inspection *inspection);
    const char *remedy;

    /* Optional: adds what the pod lacks, where the rule is enforced and no grant lifts it. */
    void (*mend)(struct edit *edit);

    /* Whether an entry of a grant's list names a violation's `item`. Default: glob_match. */
    bool (*covers)(const char *pattern, const char *item);
};

#define RULE_DECLARE(id, file, ...) extern const struct rule rule_##file;
RULE_TABLE(RULE_DECLARE)

/* By enum rule_id. */
extern const struct rule *const rules[RULE_COUNT];

/* Records that the container, or the pod if it is NULL, `does` something. `field` is relative to
 * the container, or to the pod. */
struct violation *rule_report(struct inspection *inspection, const struct container *container,
                              const char *field, const char *value, const char *does);

/* The same, for a `field` relative to the securityContext of the container or the pod. */
struct violation *rule_report_context(struct inspection *inspection,
                                      const struct container *container, const char *field,
                                      const char *value, const char *does);

/* Runs the `chosen` rules, and returns the struct violation that they find. */
struct list rules_inspect(struct inspection inspection, rule_set chosen);
