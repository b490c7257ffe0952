/* A connection to the API server. One thread uses a client at a time; any may stop it.
 *
 * The client's own memory is not the arena's, and it survives a job that is abandoned in the middle
 * of a request. Requests, and all that they return, need a running arena. */
#pragma once

#include <stdio.h>

#include "api/config.h"

#define KUBE_TIMEOUT_SECONDS 60

enum {
    KUBE_OK = 200,
    KUBE_UNAUTHORIZED = 401,
    KUBE_FORBIDDEN = 403,
    KUBE_NOT_FOUND = 404,
    KUBE_CONFLICT = 409,
    KUBE_GONE = 410,
    KUBE_TOO_MANY_REQUESTS = 429,
};

struct kube;

/* Connects only when first asked something. `config` must outlive the client. A request fails
 * after `timeout` seconds without a byte from the server, and waits no longer than that in all
 * when told to come back later. */
struct kube *kube_new(const struct kube_config *config, unsigned timeout, struct error *error);
void kube_free(struct kube *kube);

/* Fails the request under way and all later ones, at once. Needs no arena; accepts NULL. */
void kube_stop(struct kube *kube);

/* Returns false, early, if the client is stopped. */
bool kube_pause(struct kube *kube, double seconds);

/* The HTTP status of the last request, or 0 if no answer came. */
int kube_status(const struct kube *kube);

/* The rest is for objects.h and follow.h, which is what callers want. */

struct kube_request {
    const char *method;
    const char *path; /* from kube_path; NULL fails with the error that it set */
    const char *accept;
    const char *content_type;
    const char *body;
    unsigned quiet_seconds; /* for a watch: how long it may rightly be silent */
};

/* Sends the request, again after a 429 or with a new token after a 401, and waits for the status.
 * Fails only if none comes. */
bool kube_send(struct kube *kube, const struct kube_request *request, struct error *error);

/* The answer's body, read as it arrives. The client owns the stream. */
FILE *kube_body(const struct kube *kube);

/* Whether the connection has not failed: at the end, whether the body was whole. */
bool kube_intact(const struct kube *kube, struct error *error);
