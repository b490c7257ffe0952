/* A release's registration: which namespaces the API server sends to gpugate, and what else the
 * chart does with a policy. The chart's template gpugate.registration writes it. */
#pragma once

#include "policy/policy.h"

struct registration {
    const char *namespace;  /* the release's */
    struct list skipped;    /* names and patterns, with the release's own unless it is `default` */
    const json_t *selector; /* the namespaces that are sent at all; NULL for every one */
    bool fails_open;
    const json_t *json;
};

/* `name` is for the error. */
bool registration_parse(struct registration *registration, const char *name, const char *bytes,
                        size_t length, struct error *error);

bool registration_read(struct registration *registration, const char *path, struct error *error);

/* Whether gpugate is called for the namespace. */
bool registration_sends(const struct registration *registration, const char *namespace,
                        const json_t *labels);

/* Helm reads a policy with another YAML parser and none of this code. This fails if the release
 * would skip a namespace that is not exempt, or make an account that is not assigned; and if its
 * server could not load the policy for want of the namespaces' labels. */
bool registration_check(const struct policy *policy, const char *path, struct error *error);

/* What the policy asks for and the release does not do, or NULL. */
const char *registration_warning(const struct policy *policy,
                                 const struct registration *registration);
