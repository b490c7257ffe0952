/* Who could be root on a node: whoever RBAC lets create a pod or a workload, or exec into a pod, in
 * a namespace that is exempt or has a grant that amounts to root. */
#pragma once

#include "base/arena.h"
#include "policy/policy.h"

#define RBAC_GROUP "rbac.authorization.k8s.io"

/* Set the first three. */
struct root_access {
    const struct policy *policy;
    time_t now;
    struct arena *arena; /* outlives the objects */

    struct map places; /* by namespace: why it gives root, or "" */
    struct map roles;
    struct list cluster_roles;
    struct list bindings;
    size_t bindings_read;
    size_t unenforced; /* other namespaces, where a pod needs no grant to be root */
};

/* One subject of one binding. */
struct root_holder {
    const char *subject;   /* "User/ann", "Group/ops" or "ServiceAccount/team/ci" */
    const char *namespace; /* NULL for every one that gives root */
    const char *through;   /* the binding, its role and the right */
};

/* `labels` are NULL if unknown; only its name counts then. */
void root_access_add_namespace(struct root_access *access, const char *name, const json_t *labels);

/* Takes a role or a binding of either kind, in any order, and passes over any other object. A
 * RoleBinding's namespace must have been added. */
void root_access_add(struct root_access *access, const json_t *object);

/* The namespaces that give root, by name, and why one does. */
struct list root_access_namespaces(const struct root_access *access);
const char *root_access_reason(const struct root_access *access, const char *namespace);

/* struct root_holder, by subject. */
struct list root_access_holders(const struct root_access *access);
