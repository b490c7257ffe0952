/* A policy's `workloads` entries: kinds of its own, and further places in built-in ones. */
#pragma once

#include "codec/schema.h"
#include "k8s/kind.h"

extern const struct schema schema_workloads_entry;

/* Of an entry that fits the schema. A built-in kind keeps its own places and traits. */
const struct kind *workloads_compile(const struct node *entry);
