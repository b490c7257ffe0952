/* Profiles put their variables before a container's own. A refusal must still name the entry that
 * the author wrote, and /validate sees only the result. So where an entry could be named, the
 * mutator notes how far it moved them. A pod that forges the note garbles only its own messages. */
#pragma once

#include "engine/edit.h"

#define ANNOTATION_ENV_OFFSETS "gpugate.io/env-offsets"

/* The entries "name=offset" of the annotation, by container name. */
struct map env_offsets_read(const struct pod *pod);

size_t env_offset_of(const struct map *offsets, const struct container *container);

void env_offsets_record(struct edit *edit);
