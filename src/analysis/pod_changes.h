/* How two outcomes of one pod differ, in words that are the same for every pod that differs so. */
#pragma once

#include "base/list.h"

/* Both are sets of text. Zero is empty. */
struct pod_changes {
    struct map fields; /* "spec.containers[*].env[NAME]" */
    struct map lines;  /* "+ FIELD: VALUE" and "- FIELD: VALUE" */
};

/* Adds what differs, but for gpugate's own annotations. */
void pod_changes_add(struct pod_changes *changes, const json_t *before, const json_t *after);
