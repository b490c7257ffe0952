#pragma once

#include "analysis/usage.h"

/* A kind of object that was not read. */
struct usage_gap {
    const char *kind;
    const char *effect; /* on the answer, as a clause */
};

struct usage_answer {
    struct usage_report report;
    const char *label; /* that groups the rows, or NULL */
    struct list gaps;  /* struct usage_gap */
};

void usage_print_text(const struct usage_answer *answer);
void usage_print_json(const struct usage_answer *answer);

/* Only the rows. The rest is said on standard error. */
void usage_print_csv(const struct usage_answer *answer);

/* The row's models as "A100 (8), T4 (2)", the most held first, and at most `most` of them. */
const char *usage_describe_models(const struct usage_row *row, size_t most);

/* A sentence for each gap and each note. */
struct list usage_remarks(const struct usage_answer *answer);
