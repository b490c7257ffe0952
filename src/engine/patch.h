/* Changes a JSON object and records each change as a JSON Patch operation, so that the object and
 * the patch cannot disagree. No operation rewrites a list or map that the user wrote. */
#ifndef GPUGATE_ENGINE_PATCH_H
#define GPUGATE_ENGINE_PATCH_H

#include <jansson.h>

#include "base/list.h"

/* What a diff needs besides the operation. */
struct change {
    const char *cause;
    const json_t *before; /* the value that was replaced or removed, or NULL */
};

struct patch {
    json_t *operations;  /* NULL while there are none */
    struct list changes; /* one for each operation */
    const char *cause;   /* of the operations to come: a profile's name or a policy key */
};

/* A list or map of the object, with its JSON Pointer. */
struct place {
    json_t *json;
    const char *pointer;
};

/* A member or item that exists. */
struct place place_member(struct place map, const char *key);
struct place place_item(struct place list, size_t index);

/* A member that is added, empty, if it is absent or null. */
struct place patch_map(struct patch *patch, struct place map, const char *key);
struct place patch_list(struct patch *patch, struct place map, const char *key);

/* `value` is shared, not copied, and must not be changed afterwards. */
void patch_set(struct patch *patch, struct place map, const char *key, json_t *value);
void patch_insert(struct patch *patch, struct place list, size_t index, json_t *value);
void patch_append(struct patch *patch, struct place list, json_t *value);

/* These do nothing where there is nothing to do. */
void patch_set_text(struct patch *patch, struct place map, const char *key, const char *text);
void patch_remove(struct patch *patch, struct place map, const char *key);

#endif
