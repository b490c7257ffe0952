/* The record: what gpugate added to a pod, a line each, in an annotation.
 *
 *     /spec/containers/main/env NVIDIA_VISIBLE_DEVICES#5d1e0c7a
 *     /spec/serviceAccountName nvidia-deviceplugin default
 *
 * A line holds a path by names, then the value or a digest of it, then "default" if it replaced
 * Kubernetes' default. Lines are never parsed: one counts where some part of the pod would be
 * recorded in the same words. A pod's author can write any, so no verdict rests on them. */
#pragma once

#include "engine/edit.h"

#define ANNOTATION_ADDED "gpugate.io/added"

/* A field of a pod's metadata or spec, or of a container, in which gpugate adds things. */
struct recorded_field {
    const char *key;
    const char *default_value; /* the one that an addition may replace, or NULL */
    const char *derived[3];    /* fields beside it, which the API server fills in from it */
};

/* Something that a line names, and that still stands as it was written. */
struct standing {
    const struct place *place; /* its own, in the pod that is being edited */
    json_t *value;
    const json_t *list; /* that holds it, if it is an item */
    const char *line;
    bool replaced_default;
    const struct recorded_field *field;
    const struct place *field_place;
};

/* Adds the lines in the object's annotation to a set. */
void record_read(const json_t *object, struct map *lines);

/* Whether names tell the pod's containers apart. The API server will reject one where they do not.
 */
bool record_can_name(const struct pod *pod);

/* The line for `value` at `place`. */
const char *record_line(const struct place *place, const json_t *value);

/* The line for a change, or NULL if it adds nothing that is recorded. */
const char *record_line_for(const struct edit *edit, const struct change *change);

/* The lines for all that the edit has added, in order. */
struct list record_lines(const struct edit *edit);

/* Each struct standing in `pod`, which is the edit's own or an earlier self of it, in order. */
struct list record_find(const struct edit *edit, const struct pod *pod, const struct map *lines);

/* The place of the recorded field in which `place` lies, or from which it is derived; or NULL. */
const struct place *record_field_place(const struct edit *edit, const struct place *place);

/* "/spec/containers/main/env" */
const char *record_path(const struct place *place);
