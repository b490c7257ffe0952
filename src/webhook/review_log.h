/* How a review ended, in one word for metrics and in one line for the log. */
#pragma once

#include "admission/review.h"

enum review_ending {
    ENDED_ALLOWED,
    ENDED_MUTATED,
    ENDED_WARNED,
    ENDED_REFUSED,
    ENDED_EXEMPT,
    ENDED_INVALID,    /* HTTP 4xx */
    ENDED_OVERLOADED, /* HTTP 503 */
    REVIEW_ENDINGS,
};

extern const char *const review_ending_names[REVIEW_ENDINGS];

enum review_ending review_ending(const struct answer *answer);

/* The names of the grants that let a profile apply at /mutate, or cover a violation at /validate.
 */
const struct list *review_grants(enum webhook webhook, const struct decision *decision);

/* Never logs the value of a variable. An answer with status 200 needs a running arena. */
void review_log(enum webhook webhook, const struct answer *answer);
