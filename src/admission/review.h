/* Review bytes in, response bytes out. No socket, file or clock. */
#pragma once

#include "admission/webhooks.h"
#include "base/arena.h"

/* The limit for a review's arena. A string with escapes takes twice its length to read. */
#define REVIEW_MEMORY_MAX (72 * MIB)

struct review {
    const struct policy *policy;
    enum webhook webhook;
    const char *body; /* must outlive the answer */
    size_t length;
    time_t now;
    json_t *reference; /* for the fuzzer: another parse of the body, to answer instead */

    /* Optional: a namespace's labels, as a map in the running arena; or NULL if they are unknown.
     */
    const json_t *(*find_labels)(void *context, const char *namespace);
    void *context;
    struct webhook_options options;
};

/* No status of HTTP: ask again once the labels of `request.facts.namespace` are known. */
#define REVIEW_NEEDS_LABELS 0

struct answer {
    unsigned status; /* of HTTP: 200, 400, 413, or 503 to be tried again */

    /* With 200. They live in the arena. */
    const char *response;
    struct request request;
    struct decision decision;

    struct error problem; /* with any other status */
};

/* Always gives an answer, whatever the body and however little memory there is. `arena` must be
 * empty, and the caller releases it when done with the answer. */
void review_answer(struct arena *arena, const struct review *review, struct answer *answer);
