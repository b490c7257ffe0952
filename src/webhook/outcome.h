/* How a review ended, in one word for metrics and in one line for the log. */
#ifndef GPUGATE_WEBHOOK_OUTCOME_H
#define GPUGATE_WEBHOOK_OUTCOME_H

#include "admission/review.h"

enum outcome {
    OUTCOME_ALLOWED,
    OUTCOME_MUTATED,
    OUTCOME_WARNED,
    OUTCOME_REFUSED,
    OUTCOME_EXEMPT,
    OUTCOME_INVALID,    /* HTTP 4xx */
    OUTCOME_OVERLOADED, /* HTTP 503 */
    OUTCOME_COUNT,
};

extern const char *const outcome_names[OUTCOME_COUNT];

enum outcome outcome_of(const struct answer *answer);

/* Never logs the value of a variable. An answer with status 200 needs a running arena. */
void outcome_log(enum webhook webhook, const struct answer *answer);

#endif
