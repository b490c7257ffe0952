/* One pod while it is being mutated, and what an addition is. An addition yields to what is there,
 * so the pod's own value wins, then the first profile's, and a second mutation comes to the same.
 */
#pragma once

#include "base/text.h"
#include "engine/grants.h"

#define ANNOTATION_PROFILES "gpugate.io/profiles"
#define ANNOTATION_SKIPPED "gpugate.io/skipped"
#define ANNOTATION_SKIP_PROFILES "gpugate.io/skip-profiles"
#define ANNOTATION_KEEP_IMAGE_ENV "gpugate.io/keep-image-env"

/* Of a change that no profile or key of the policy asked for, or that only repeats an earlier one.
 */
#define CAUSE_GPUGATE "gpugate"

#define ADDITION_BIT(id) ((uint64_t)1 << (id))

struct container_edit {
    struct place place;
    struct list indexes;
    size_t variables_added_first;
    bool made_privileged;
};

struct edit {
    struct scope *scope; /* NULL while a profile is vetted */
    const struct pod *pod;
    struct list new_containers; /* all of the pod's, or those that an update adds */
    struct decision *decision;
    struct patch *patch;
    size_t first_addition; /* the changes before this one took things off */
    struct list *notes;    /* may be NULL */
    bool is_preview;

    /* What may be added. A trial mends and hides nothing, and a workload's own template gets less.
     */
    uint64_t additions;
    rule_set mends;
    bool hides;

    /* As the pod came, before anything was taken off. */
    bool was_mutated;
    bool had_account;

    const char *account; /* that the pod will run under, whose grants count */
    struct grant_search grants;

    const struct place *metadata;
    const struct place *spec;
    struct container_edit *containers; /* by container number */
    struct list indexes;
};

/* A profile that matches, with the containers that get its additions. */
struct match {
    const struct profile *profile;
    struct list containers;
};

struct addition {
    /* `value` is the key's, and fits its schema. */
    void (*apply)(struct edit *edit, const struct match *match, json_t *value);

    /* Optional: why this pod cannot take the addition, so that the profile is skipped; or NULL. */
    const char *(*obstacle)(struct edit *edit, const json_t *value);

    /* It needs no vetting, and comes after all profiles, so that it takes nothing that they give.
     */
    bool only_restricts;
};

#define ADDITION_DECLARE(id, file, ...) extern const struct addition addition_##file;
ADDITION_TABLE(ADDITION_DECLARE)

/* By enum addition_id. */
extern const struct addition *const additions[ADDITION_COUNT];

/* Changes go to `decision->pod` and are recorded in `decision->patch`. */
struct edit edit_begin(struct scope *scope, struct decision *decision);

/* A member of the container. */
const struct place *edit_container(const struct edit *edit, const struct container *container,
                                   const char *key);

/* A map, kept under `name` for the container, or for the pod if that is NULL. Returns true the
 * first time, when it is empty and the caller fills it. Such indexes keep the work linear. */
bool edit_index(struct edit *edit, const struct container *container, const char *name,
                struct map **index);

/* Such an index of the entries of the list `key`, by their `name`. */
struct map *edit_names(struct edit *edit, const struct container *container, const char *key);

/* Sets one of gpugate's own annotations, unless that would get the pod rejected for its size. */
void edit_annotate(struct edit *edit, const char *key, const char *value);

/* The names, between commas, in one of the pod's annotations, as a set. */
struct map *edit_listed(struct edit *edit, const char *annotation);

/* Tells `notes`, if there is someone to read them. */
#define EDIT_NOTE(edit, ...) \
    ((edit)->notes ? list_add((edit)->notes, text_format(__VA_ARGS__)) : (void)0)
