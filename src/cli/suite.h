/* The format of a test suite, and the comparison of a result with what a test expects. */
#pragma once

#include "cli/result.h"
#include "codec/schema.h"

extern const struct schema suite_schema;

/* Adds a line to `failures` for each way in which the result differs from `expect`. */
void suite_compare(const struct node *expect, const struct result *result, struct list *failures);
