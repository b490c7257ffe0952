/* Keeps the objects of one kind as a task wants them, in every namespace. The task says what it
 * wants; keeper_read compares that with one list; keeper_mend writes the difference. The cost is
 * the same for one name as for a thousand, and what is right already causes no write.
 *
 * Only objects with MANAGED_BY_LABEL that no other release owns are ever changed or deleted. */
#pragma once

#include "control/task.h"

/* One at a time, and no more than the scheduler allows itself. */
#define KEEPER_WRITES_PER_SECOND 50

enum presence { ABSENT, OURS, THE_CHARTS, FOREIGN };

/* One object that is wanted, or stored, or both. */
struct kept {
    const char *namespace;
    const char *name;

    /* For the task to set. */
    const void *source; /* what `build` makes it from; NULL if it is not wanted */
    const char *loss;   /* if set, ends the warning that another's object is in its place */

    enum presence presence;
    json_t *stale; /* the metadata of ours, if it is not as wanted */
};

struct kept_kind {
    const char *noun;
    const char *api_version;
    const char *resource;

    /* The members that must be as built, ending with NULL. With none, an object is only ever made,
     * and stays when it is no longer wanted. */
    const char *fields[3];
    json_t *(*build)(const struct kept_kind *kind, const struct kept *kept); /* but its metadata */
    bool is_never_edited; /* it is deleted and made again, which needs no right to update */
};

/* Set the first two, and any of the next three. */
struct keeper {
    struct pass *pass;
    const struct kept_kind *kind;
    const char *name; /* if every object has this one. RBAC can then hold the writer to it */

    /* The ClusterRole that the chart has for as long as it wants any of them. With that as their
     * owner, Kubernetes deletes them when the release or the task goes, and no writer is left to.
     * It also tells them from another release's. */
    const char *owner;

    /* Is shown each of ours that is wanted. It must copy what it wants of the object. */
    void (*see)(const struct kept *kept, const json_t *object);

    json_t *owners;  /* as ownerReferences; NULL if there is no such role */
    struct map kept; /* struct kept */
};

/* The collection that keeper_read lists, to follow. `name` is as in struct keeper. */
const struct followed *keeper_followed(const struct kept_kind *kind, const char *name);

/* The entry for an object, made if it is new. It may be called in any arena, and keeps its own
 * copy of the names. */
struct kept *keeper_entry(struct keeper *keeper, const char *namespace, const char *name);

/* Both fail with pass->error. One object's failure does not stop keeper_mend, which deletes before
 * it makes. */
bool keeper_read(struct keeper *keeper);
bool keeper_mend(struct keeper *keeper);

/* Writes a gauge of the wanted objects, by who made them. */
void keeper_write_metric(const struct keeper *keeper, const char *name, const char *help);
