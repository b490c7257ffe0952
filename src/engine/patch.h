/* Changes a JSON object and records each change, so that the object and its JSON Patch cannot
 * disagree. No operation rewrites a list or map that the user wrote. */
#pragma once

#include <jansson.h>

#include "base/list.h"

struct change {
    const char *pointer;  /* a JSON Pointer, from the top of the object */
    json_t *value;        /* NULL for a removal */
    const json_t *before; /* the value that was replaced or removed, or NULL */
    const char *cause;    /* a profile's name or a policy key */
    bool makes_room;      /* a list or map that is added to hold the changes after it */

    /* False inside what makes room: that value already holds it, and the API server takes time for
     * each operation. */
    bool is_operation;
};

/* Zero is empty. */
struct patch {
    struct list changes;
    const char *cause; /* of the changes to come */

    /* While restoring, a change is made only if it brings the object back to its old self. */
    bool restores;
    struct map rooms; /* a set of pointers */
};

/* A list or map of the object. It need not exist: it is made when something is put in it. */
struct place {
    const struct place *parent;
    const char *key; /* NULL for an item of a list */
    size_t index;

    /* With no parent, `key` is a JSON Pointer, and these are what is there now and was before. */
    json_t *json;
    json_t *old;
};

const struct place *place_member(const struct place *map, const char *key);
const struct place *place_item(const struct place *list, size_t index);

/* These return whether they made the change. `value` is shared, not copied. */
bool patch_set(struct patch *patch, const struct place *map, const char *key, json_t *value);
bool patch_insert(struct patch *patch, const struct place *list, size_t index, json_t *value);
bool patch_append(struct patch *patch, const struct place *list, json_t *value);
bool patch_remove(struct patch *patch, const struct place *map, const char *key);
void patch_remove_item(struct patch *patch, const struct place *list, size_t index);

/* Does nothing if the text is there. */
bool patch_set_text(struct patch *patch, const struct place *map, const char *key,
                    const char *text);

/* Sets each member of `members` that the map lacks. */
void patch_fill(struct patch *patch, const struct place *map, json_t *members);

/* The list of operations, which may be empty. */
json_t *patch_to_json(const struct patch *patch);
