#pragma once

#include "policy/policy.h"

/* Lays documents that fit policy_schema over each other, in order. The result's keys are in the
 * schema's order, and its `rules` names every rule. */
const struct node *policy_merge(const struct list *documents, struct merge_notes *notes,
                                struct error *error);

/* The entry of a `rules` map that decides the rule named `name`, or NULL. */
const struct node *policy_rule_entry(const struct node *rules, const char *name);
