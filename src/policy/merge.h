#ifndef GPUGATE_POLICY_MERGE_H
#define GPUGATE_POLICY_MERGE_H

#include "base/node.h"

/* Lays documents that fit policy_schema over each other, in order. The result's keys are in the
 * schema's order, and its `rules` names every rule. Entries that are `disabled` and drop nothing
 * are added to `unmatched_drops`. */
const struct node *policy_merge(const struct list *documents, struct list *unmatched_drops,
                                struct error *error);

/* The entry of a `rules` map that decides the rule named `name`, or NULL. */
const struct node *policy_rule_entry(const struct node *rules, const char *name);

#endif
