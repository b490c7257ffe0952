#pragma once

#include "policy/policy.h"

/* Lays documents that fit policy_schema over each other, in order. The result's keys are in the
 * schema's order, and its `rules` names every rule. */
const struct node *policy_merge(const struct list *documents, struct merge_notes *notes,
                                struct error *error);

/* The entry of a `rules` map that decides the rule, or NULL. `only_raises` says that it is
 * `restricted` and the rule is Baseline's: trying the stricter group must not relax the other. */
const struct node *policy_rule_entry(const struct node *rules, enum rule_id rule,
                                     bool *only_raises);
