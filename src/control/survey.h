/* Audits the pods of a live cluster. It only reads. */
#pragma once

#include "analysis/audit.h"
#include "kube/client.h"

struct survey {
    struct audit *audit;
    const char *namespace; /* NULL for all */

    /* Called in an arena that is released when they return. Either may be NULL. */
    void *context;
    void (*progress)(void *context, size_t pods);
    void (*fail)(void *context, const struct error *error); /* for a pod that cannot be judged */
};

/* Lists namespaces too, if the policy has a selector. Fails only if a list does. */
bool survey_cluster(struct kube *kube, const struct survey *survey, struct error *error);
