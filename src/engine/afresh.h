/* To mutate a pod is to take off what its record lists, and to decide afresh. That one step serves
 * a second call, a restore into another namespace, a copy, and a pod from a mutated template. */
#pragma once

#include "engine/record.h"

struct afresh {
    struct map fields;  /* those that were touched, by path */
    struct map stood;   /* a set of lines */
    const char *record; /* as it was */
};

/* Takes off what `lines` name, and gpugate's own annotations. The edit must
 * have made no change yet. */
struct afresh afresh_begin(struct edit *edit, const struct map *lines);

/* Call once all is added again, and the record written. Drops the changes to each field that came
 * out as it was, so that the patch is the difference. */
void afresh_end(struct edit *edit, const struct afresh *afresh);
