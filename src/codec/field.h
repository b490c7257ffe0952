/* Tables of the fields that code reads, with their types. A field that is not listed can be read
 * all the same: its type is not checked, and it is parsed only when it is asked for. */
#pragma once

#include <string.h>

enum field_type {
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

/* NULL if `fields`, which may be NULL, does not list the key. */
static inline const struct field *fields_find(const struct field *fields, const char *key,
                                              size_t length)
{
    for (; fields && fields->name; fields++)
        if (fields->length == length && memcmp(fields->name, key, length) == 0)
            return fields;
    return NULL;
}
