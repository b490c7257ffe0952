/* What gpugate knows about each field of an object: the type of those it reads, and which it never
 * reads. A field that is not listed is kept and not checked. */
#ifndef GPUGATE_POD_SHAPE_H
#define GPUGATE_POD_SHAPE_H

#include <jansson.h>

#include "base/error.h"

enum shape_type {
    SHAPE_UNREAD, /* may be dropped before parsing */
    SHAPE_TEXT,
    SHAPE_BOOL,
    SHAPE_INTEGER,
    SHAPE_TEXTS,      /* a list of text */
    SHAPE_TEXT_MAP,   /* any keys, each with text */
    SHAPE_QUANTITIES, /* any keys, each with a quantity */
    SHAPE_OBJECT,     /* with `fields` */
    SHAPE_OBJECTS,    /* a list of those */
};

/* Tables of these end with one that has no name. */
struct shape {
    const char *name;
    size_t length;
    enum shape_type type;
    const struct shape *fields;
};

#define FIELD(name, type)                          \
    {                                              \
        name, sizeof(name) - 1, SHAPE_##type, NULL \
    }
#define FIELD_OF(name, type, fields)                 \
    {                                                \
        name, sizeof(name) - 1, SHAPE_##type, fields \
    }
#define FIELDS(...) ((const struct shape[]){__VA_ARGS__, {0}})

/* A pod, or a pod template. */
extern const struct shape pod_shape[];

/* NULL if `fields`, which may be NULL, does not list the key. */
const struct shape *shape_find(const struct shape *fields, const char *key, size_t length);

/* Checks the types of an object's fields; null passes for any. The error starts with the path of
 * the field at fault. */
bool shape_check(const struct shape *fields, const json_t *object, struct error *error);

#endif
