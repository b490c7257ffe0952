/* What must hold for any review under any policy. */
#pragma once

#include "admission/review.h"

struct reply {
    unsigned status;
    const char *text; /* the response, or with any status but 200 the problem */
    json_t *response; /* the `response` of the review in `text` */
};

/* Asks a webhook as the server does, and requires that the answer is well formed and printable. */
struct reply ask(const struct policy *policy, enum webhook webhook, const char *body, size_t length,
                 json_t *reference);

/* Sends the review through both webhooks, and through `check`, and requires that:
 * - mutation only adds, settles, and never gets a pod refused;
 * - nothing is admitted that admissible.h forbids;
 * - an answer that asks for no labels is the one that the labels would give;
 * - `check` gives the same patch and verdict. */
void require_promises(const struct policy *policy, const json_t *review);
