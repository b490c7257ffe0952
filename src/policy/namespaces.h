/* Sets of namespaces. A set is compiled once however many entries use it, and a namespace is
 * placed in all of a policy's sets at once, so neither costs more than the policy's text. */
#pragma once

#include <stdint.h>

#include "codec/node.h"

/* An entry of namespaceSets, or the `namespaces` of an entry. */
struct namespaces {
    size_t number;
    const char *name;          /* in namespaceSets; "" for any other */
    const struct node *origin; /* as written */
    struct list sets;          /* struct namespaces: those that it holds as "@name" */
    struct list holders;       /* struct namespaces: those that hold it */
    const json_t *selector;    /* NULL for a list of names */
    bool is_used;              /* by an entry, directly or not */

    /* Known only for one that is used. Both look at any depth. */
    bool has_members;
    const struct namespaces *untrusted; /* a selector without labelsTrusted, or NULL */
};

/* Zero is empty. */
struct namespace_index {
    size_t count;
    struct map named;        /* struct namespaces, by name */
    struct map by_name;      /* for each namespace, a list of the sets that name it */
    struct map by_prefix;    /* names with a star, by the text before their first one */
    uint64_t prefix_lengths; /* a bit for each */
    struct list selectors;   /* struct namespaces */

    /* Each selector is tried only where it could hold: under "key=value" of one of its matchLabels,
     * or under "" if it has none. */
    struct map by_label;
};

/* Compiles `definitions`, the map namespaceSets, which may be NULL. */
bool namespaces_define(struct namespace_index *index, const struct node *definitions,
                       struct error *error);

/* Compiles the `namespaces` of `entry`, which may be NULL or lack them: the set is then empty. */
const struct namespaces *namespaces_compile(struct namespace_index *index, const struct node *entry,
                                            struct error *error);

/* Fails, at `place`, if the set rests on labels that tenants may be able to set. `subject` says
 * what the set is used for. */
bool namespaces_check_trust(const struct namespaces *set, const struct node *place,
                            const char *subject, struct error *error);

enum membership { OUTSIDE, UNSURE /* without the namespace's labels */, INSIDE };

/* An enum membership for each set, by its number. `labels` is NULL if they are unknown. */
const uint8_t *namespaces_place(const struct namespace_index *index, const char *namespace,
                                const json_t *labels);

/* The same, and adds to `sets` each struct namespaces that the namespace is not OUTSIDE of. */
const uint8_t *namespaces_place_in(const struct namespace_index *index, const char *namespace,
                                   const json_t *labels, struct list *sets);

/* The names and patterns that the set holds at any depth, each once. */
struct list namespaces_names(const struct namespaces *set);

/* Those and its selectors, between commas, shortened for a message. */
const char *namespaces_describe(const struct namespaces *set);

/* Tells `notes` which labels put the namespace in each selector's set, or keep it out. */
void namespaces_explain(const struct namespace_index *index, const char *namespace,
                        const json_t *labels, struct list *notes);
