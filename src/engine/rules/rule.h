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

    bool is_stored; /* the API server has admitted it once */

    /* Whether the mutator should have seen its containers, but for those that were there before;
     * and whether it should have hidden them too. */
    bool is_mutated;
    bool is_hidden;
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
    bool needs_setting; /* it finds nothing where none of its settings is set */

    /* Rules whose violations break this one too. They are reported under the stricter. */
    rule_set includes;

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

#define CHOOSE_NODE_BY_SELECTOR \
    "Remove nodeName and choose the node with a nodeSelector on kubernetes.io/hostname"

/* Notes the value of a setting, or of its entry `key`, under which there would be no violation. */
void rule_would_allow(struct violation *violation, enum setting_id setting, const char *key,
                      json_t *value);

/* For a setting's list of patterns. */
bool rule_list_matches(const json_t *patterns, const char *text);
const char *rule_list_describe(const json_t *patterns);

/* "and allowedImages allows only a, b" */
const char *rule_list_allows(enum setting_id setting, const json_t *patterns);

/* The rule that `includes` this one, or RULE_NONE. */
enum rule_id rule_including(enum rule_id rule);
rule_set rules_with_included(rule_set chosen);

/* Equal for the same fault of two pods. */
const char *violation_identify(const struct violation *violation);

/* The set of those, for a list of violations. */
struct map violations_identify(struct list violations);

/* Runs the `chosen` rules, and returns the struct violation that they find. */
struct list rules_inspect(struct inspection inspection, rule_set chosen);
