/* What gpugate knows about each field of an object: the type of those it reads, and which it never
 * reads. A field that is not listed is kept and not checked. */
#ifndef GPUGATE_K8S_FIELDS_H
#define GPUGATE_K8S_FIELDS_H

#include <jansson.h>

#include "base/error.h"

enum field_type {
    FIELD_UNREAD, /* may be dropped before parsing */
    FIELD_TEXT,
    FIELD_BOOL,
    FIELD_INTEGER,
    FIELD_TEXTS,      /* a list of text */
    FIELD_TEXT_MAP,   /* any keys, each with text */
    FIELD_QUANTITIES, /* any keys, each with a quantity */
    FIELD_OBJECT,     /* with `fields` */
    FIELD_OBJECTS,    /* a list of those */
};

/* Tables of these end with one that has no name. */
struct field {
    const char *name;
    size_t length;
    enum field_type type;
    const struct field *fields;
};

#define FIELD(name, type)                          \
    {                                              \
        name, sizeof(name) - 1, FIELD_##type, NULL \
    }
#define FIELD_OF(name, type, fields)                 \
    {                                                \
        name, sizeof(name) - 1, FIELD_##type, fields \
    }
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})

/* A pod, or a pod template. */
extern const struct field pod_fields[];

/* NULL if `fields`, which may be NULL, does not list the key. */
const struct field *fields_find(const struct field *fields, const char *key, size_t length);

/* Checks the types of an object's fields; null passes for any. The error starts with the path of
 * the field at fault. */
bool fields_check(const struct field *fields, const json_t *object, struct error *error);

#endif
