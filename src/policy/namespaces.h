/* Sets of namespaces. A set is compiled once however many entries use it, and a namespace is
 * placed in all of a policy's sets at once, so neither costs more than the policy's text. */
#ifndef GPUGATE_POLICY_NAMESPACES_H
#define GPUGATE_POLICY_NAMESPACES_H

#include <stdint.h>

#include "codec/node.h"

/* An entry of namespaceSets, or the `namespaces` of an entry. */
struct namespaces {
    size_t number;
    const char *name;          /* in namespaceSets; "" for any other */
    const struct node *origin; /* as written */
    struct list sets;          /* struct namespaces: those that it holds as "@name" */
    struct list holders;       /* struct namespaces: those that hold it */
    bool is_used;              /* by an entry, directly or not */
    bool has_members;          /* directly or not; known only for one that is used */
};

/* Zero is empty. */
struct namespace_index {
    size_t count;
    struct map named;     /* struct namespaces, by name */
    struct map by_name;   /* for each namespace, a list of the sets that name it */
    struct list patterns; /* names with a star */
    struct list pattern_sets;
};

/* Compiles `definitions`, the map namespaceSets, which may be NULL. */
bool namespaces_define(struct namespace_index *index, const struct node *definitions,
                       struct error *error);

/* Compiles the `namespaces` of `entry`, which may be NULL or lack them: the set is then empty. */
const struct namespaces *namespaces_compile(struct namespace_index *index, const struct node *entry,
                                            struct error *error);

enum membership { OUTSIDE, UNSURE /* without the namespace's labels */, INSIDE };

/* An enum membership for each set, by its number. `labels` is NULL if they are unknown. */
const uint8_t *namespaces_place(const struct namespace_index *index, const char *namespace,
                                const json_t *labels);

/* The names and patterns that the set holds at any depth, each once. */
struct list namespaces_names(const struct namespaces *set);

/* The same between commas, shortened for a message. */
const char *namespaces_describe(const struct namespaces *set);

#endif
