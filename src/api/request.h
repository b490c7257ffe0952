/* From what a caller asks about to a URL, and from an answer to a value or an error. */
#pragma once

#include "api/client.h"

/* An object or a collection. Every part is escaped on its way into the URL, and a name that could
 * lead elsewhere, such as ".." or "a/b", is an error. Parts that do not apply are NULL. */
struct kube_target {
    const char *api_version; /* "v1", "apps/v1" */
    const char *resource;    /* "pods" */
    const char *namespace;
    const char *name;
    const char *label_selector;
    const char *field_selector;
    bool metadata_only; /* the server then sends each object's `metadata` alone */
};

/* `query` is key and value in turn, and ends with NULL; a value that is NULL is left out. */
const char *kube_path(const struct kube_target *target, const char *const *query,
                      struct error *error);

/* What to accept when asking for a list, or else for one object or a watch. */
const char *kube_accept(const struct kube_target *target, bool list);

/* Sends the request, and fails unless the status says success. `*status`, if asked for, is then the
 * server's Status object or NULL. */
bool kube_ask(struct kube *kube, const struct kube_request *request, json_t **status,
              struct error *error);

/* Parses the body up to the byte `end`, or with EOF all of it. NULL with an empty error if the body
 * has rightly ended. */
json_t *kube_read(struct kube *kube, int end, struct error *error);
