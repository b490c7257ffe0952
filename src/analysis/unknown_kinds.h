/* Kinds that gpugate does not know, though their objects seem to hold containers or to ask for
 * GPUs. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

/* Set `arena`, which outlives the objects. */
struct unknown_kinds {
    struct arena *arena;
    size_t objects;
    struct map kinds;
};

/* Counts the object, and returns true, if it seems to do either. */
bool unknown_kinds_add(struct unknown_kinds *unknown, const json_t *object);

/* For each kind: apiGroup, kind, the number of objects, and the paths of their pod templates. */
json_t *unknown_kinds_to_json(const struct unknown_kinds *unknown);

/* For each kind a line, with the `workloads` entry that would add it. */
struct list unknown_kinds_describe(const struct unknown_kinds *unknown);
