/* The request in an AdmissionReview. */
#pragma once

#include "engine/decide.h"
#include "k8s/fields.h"

#define REVIEW_API_VERSION "admission.k8s.io/v1"

/* Text that the review lacks is "". */
struct request {
    const char *uid;
    const char *operation;
    const char *subresource;
    const char *name;
    const char *group;
    const char *kind_name;
    const struct kind *kind; /* NULL if it is unknown; the caller looks among the policy's */
    struct facts facts;      /* the caller adds the time, and the labels if it knows them */
    bool is_stored; /* offline: the pod is from a cluster, and its replacement is what counts */
    json_t *object;
    json_t *old_object;
    const char *fault;  /* a field of the request that has the wrong type, or NULL */
    const char *unread; /* why its objects were left out, or NULL */
};

/* A review with its objects read as pods, and one with its objects unread. */
extern const struct field review_fields[];
extern const struct field envelope_fields[];

/* Fails if `review` is no AdmissionReview with a request that can be answered. */
bool request_read(const json_t *review, struct request *request, struct error *error);
