/* Describes the YAML files that admins write, so that one table checks a file, words its errors
 * and yields the JSON Schema for editors. */
#pragma once

#include "codec/node.h"

enum schema_type {
    SCHEMA_TEXT, /* any scalar, as it was written: `1` and `true` are text */
    SCHEMA_BOOL,
    SCHEMA_COUNT, /* a whole number, zero or more */
    SCHEMA_LIST,
    SCHEMA_MAP,    /* any keys that fit `key` */
    SCHEMA_RECORD, /* only the keys in `fields` */
    SCHEMA_ANY,
    SCHEMA_NONE_OR, /* `item`, or the word none */
};

struct schema {
    enum schema_type type;

    const char *const *choices; /* text: the only values; ends with NULL */
    const char *pattern;        /* text: a regular expression; JSON Schema reads it too */
    const char *what;           /* text: what `pattern` asks for, in words */
    size_t max_length;          /* text: in characters; 0 for no limit */

    const struct schema *key;
    const struct schema *item;         /* of a list or map */
    const struct schema_field *fields; /* ends with one that has no name */

    const struct schema
        *or_map; /* list: the schema for a map in its place, if one may stand there */

    /* Any further test, of a node that has passed the rest. */
    bool (*check)(const struct node *node, struct error *error);
};

enum {
    SCHEMA_REQUIRED = 1,
    SCHEMA_MAY_BE_NULL = 2, /* and then counts as absent */
};

struct schema_field {
    const char *name;
    const struct schema *schema;
    const char *help;
    unsigned flags;
};

#define SCHEMA_FIELDS (const struct schema_field[])
#define SCHEMA_LIST_OF(item_schema) (&(const struct schema){SCHEMA_LIST, .item = (item_schema)})
#define SCHEMA_MAP_OF(key_schema, item_schema) \
    (&(const struct schema){SCHEMA_MAP, .key = (key_schema), .item = (item_schema)})
#define SCHEMA_OR_NONE(item_schema) (&(const struct schema){SCHEMA_NONE_OR, .item = (item_schema)})
#define SCHEMA_ONE_OF(...) \
    (&(const struct schema){SCHEMA_TEXT, .choices = (const char *const[]){__VA_ARGS__, NULL}})

extern const struct schema schema_text;
extern const struct schema schema_name; /* text that is not empty */
extern const struct schema schema_bool;
extern const struct schema schema_count;

/* A copy of `node` whose scalars have the types that the schema gives them, or NULL.
 * `name` is what errors call the node. */
const struct node *schema_apply(const struct schema *schema, const struct node *node,
                                const char *name, struct error *error);

/* For text that comes from no file, such as a flag's value. */
bool schema_accepts(const struct schema *schema, const char *text);

/* JSON Schema, draft 7, for all but the `check` functions. */
json_t *schema_to_json(const struct schema *schema);
