/* Changes a JSON object and records each change, so that the object and its JSON Patch cannot
 * disagree. No operation rewrites a list or map that the user wrote. */
#pragma once

#include <jansson.h>

#include "base/list.h"

/* A part of the object. It need not exist: a list or map is made when something is put in it. */
struct place {
    const struct place *parent;
    const char *key; /* NULL for an item of a list */
    size_t index;
    const char *name;    /* of a container */
    json_t *json;        /* with no parent: the object, whose JSON Pointer is `key` */
    const char *pointer; /* once it has been needed */
};

struct change {
    const struct place *place;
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
    struct map rooms;  /* a set of pointers */
};

const struct place *place_member(const struct place *map, const char *key);
const struct place *place_item(const struct place *list, size_t index);

/* What is there now, or NULL. */
json_t *place_find(const struct place *place);

/* `value` is shared, not copied. */
void patch_set(struct patch *patch, const struct place *map, const char *key, json_t *value);
void patch_insert(struct patch *patch, const struct place *list, size_t index, json_t *value);
void patch_append(struct patch *patch, const struct place *list, json_t *value);

/* Something must be there. */
void patch_remove_at(struct patch *patch, const struct place *place);

/* These two return whether there was anything to do. */
bool patch_remove(struct patch *patch, const struct place *map, const char *key);
bool patch_set_text(struct patch *patch, const struct place *map, const char *key,
                    const char *text);

/* Sets each member of `members` that the map lacks. */
void patch_fill(struct patch *patch, const struct place *map, json_t *members);

/* The list of operations, which may be empty. */
json_t *patch_to_json(const struct patch *patch);
