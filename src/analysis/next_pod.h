/* What the next pod of a workload, or the replacement of a stored pod, would meet. */
#pragma once

#include "engine/decide.h"

/* A format, for the namespace in quotes. */
#define LABELS_UNKNOWN                                                                             \
    "the policy needs the labels of namespace %s: add its Namespace object to the input, or give " \
    "--namespace-labels (in a suite, namespaceLabels)"

/* A pod, a workload or a claim's template, whose metadata names its namespace. */
struct subject {
    const struct kind *kind;
    const json_t *object;
    const json_t *labels; /* the namespace's; NULL if unknown */
    time_t now;
};

struct facts subject_facts(const struct subject *subject);

/* Leaves the object as it is. */
struct decision next_pod_decide(const struct policy *policy, const struct subject *subject);

/* Whether the decision is an answer. If not, the error names the subject and the cause. */
bool subject_is_decided(const struct subject *subject, const struct decision *decision,
                        struct error *error);

/* The names of the rules that refuse it, each once, in the order of the rules. */
struct list decision_refusing_rules(const struct decision *decision);
