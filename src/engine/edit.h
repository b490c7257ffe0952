/* One pod while it is being mutated, and the kinds of addition, each of which has its own file.
 * An addition yields to what is there, so the pod's own value wins, then the first profile's. */
#ifndef GPUGATE_ENGINE_EDIT_H
#define GPUGATE_ENGINE_EDIT_H

#include "base/text.h"
#include "engine/grants.h"
#include "engine/mutate.h"

/* An index of what the pod holds, built when first needed. Indexes keep the work linear. */
struct index {
    bool built;
    struct map map;
};

struct container_edit {
    struct index variables;
    size_t variables_added_first;
    struct index mount_paths;
    bool made_privileged;
};

struct edit {
    const struct scope *scope;
    const struct pod *pod;
    struct mutation result;
    struct patch *patch;
    struct list *notes; /* may be NULL */

    struct place root;
    struct place spec;
    struct container_edit *containers; /* by container number */
    struct grant_search grants;
    struct index volumes;
    struct index tolerations;
    struct index pull_secrets;
};

/* A profile that matches, with the containers that get its additions. */
struct match {
    const struct profile *profile;
    struct list containers;
};

struct place edit_container(const struct edit *edit, const struct container *container);

/* Indexes the entries of `list` by their `name`, unless that is done. */
struct map *index_by_name(struct index *index, const json_t *list);

/* match.c: a list of struct match, in the policy's order. */
struct list match_profiles(struct edit *edit);

/* vet.c: why the profile may not apply to pods of `account`, or NULL if it may. */
const char *vet_profile(struct edit *edit, const struct match *match, const char *account);

void rename_resources(struct edit *edit);
void add_account(struct edit *edit, const struct list *matches);
void add_variables(struct edit *edit, const struct match *match);
void add_privilege(struct edit *edit, const struct match *match);
void add_mounts(struct edit *edit, const struct match *match);
void add_tolerations(struct edit *edit, const struct profile *profile);
void add_placement(struct edit *edit, const struct profile *profile);
void add_pull_secrets(struct edit *edit, const struct profile *profile);

/* Leaves alone the containers that `old` has. `old` may be NULL. */
void hide_gpus(struct edit *edit, const struct pod *old);

#endif
