/* A YAML value that remembers where it was written. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/list.h"

enum node_kind { NODE_NULL, NODE_BOOL, NODE_NUMBER, NODE_TEXT, NODE_LIST, NODE_MAP };

/* Aliases share nodes, so one that was read is never changed. */
struct node {
    enum node_kind kind;
    const char *file;
    size_t line;
    const char *text;  /* a scalar as written: "yes", "1.10" */
    json_t *value;     /* a scalar as kubectl types it: true, 1.1; NULL for .inf and .nan */
    struct list items; /* a list's nodes */
    struct map pairs;  /* a map's struct pair, by key */
    size_t weight;     /* its size with aliases expanded, in nodes */
    size_t depth;
    bool is_none; /* a schema took it for the word none, and not for text */
};

struct pair {
    const struct node *key;
    const struct node *value;
};

/* An empty node with the place of `origin`. */
struct node *node_new(enum node_kind kind, const struct node *origin);
struct node *node_new_text(const char *text, const struct node *origin);

/* Makes `node` the scalar that kubectl reads from unquoted `text`. */
void node_set_plain(struct node *node, const char *text);

void node_put(struct node *map, const struct node *key, const struct node *value);

/* These take NULL for an absent map. An absent key gives NULL, "", false or an empty list. */
const struct node *node_get(const struct node *map, const char *key);
const char *node_text(const struct node *map, const char *key);
bool node_true(const struct node *map, const char *key);
const struct list *node_items(const struct node *map, const char *key);
const struct list *node_pairs(const struct node *map, const char *key);

/* The text of each node in the key's list. */
struct list node_texts(const struct node *map, const char *key);

/* "file:line" */
const char *node_place(const struct node *node);

/* Sets an error that starts with the node's place, and returns false. */
bool node_error(const struct node *node, struct error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Fails only for a number that JSON cannot hold. */
json_t *node_to_json(const struct node *node, struct error *error);
