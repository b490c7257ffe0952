/* Reading and writing the cluster's objects. After a failure, kube_status() tells an absent object
 * or a conflict from other causes. The error of a 403 is the server's, which names the right. */
#pragma once

#include "api/request.h"

/* Room for a resourceVersion. */
#define KUBE_VERSION_SIZE 128

json_t *kube_get(struct kube *kube, const struct kube_target *target, struct error *error);

/* Hands over each item in turn, holding one at a time whatever the list's length. The item, and
 * whatever `take` allocates, is in an arena of its own and released as soon as it returns; to keep
 * something, use arena_switch. Items have no `kind`. `take` must not use this client.
 *
 * Returns the resourceVersion to watch from, or NULL. If the server forgets a list between two
 * pages, the rest is read as it is now; no item comes twice. */
const char *kube_list(struct kube *kube, const struct kube_target *target,
                      void (*take)(void *context, json_t *item), void *context,
                      struct error *error);

/* The same, but `keep` runs in the caller's arena and what it allocates stays. It must copy what it
 * wants of the item. */
bool kube_collect(struct kube *kube, const struct kube_target *target,
                  void (*keep)(void *context, json_t *item), void *context, struct error *error);

/* Each takes the target of the object itself, and returns the object as stored. A change fails
 * with KUBE_CONFLICT if it carries a metadata.resourceVersion that is no longer current. */
json_t *kube_create(struct kube *kube, const struct kube_target *target, const json_t *object,
                    struct error *error);
json_t *kube_replace(struct kube *kube, const struct kube_target *target, const json_t *object,
                     struct error *error);

/* Deletes the object only if it is still as `seen`. One that has gone already is no failure. */
bool kube_delete(struct kube *kube, const struct kube_target *target, const json_t *seen,
                 struct error *error);

/* Whether a write has just failed because its namespace is being deleted. */
bool kube_namespace_is_going(const struct kube *kube, const struct error *error);

/* An object's metadata.name, or "". */
const char *kube_name(const json_t *object);
