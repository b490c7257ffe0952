/* Joins a target to libFuzzer. A target defines the first two functions, which run in an arena. */
#pragma once

#include "base/text.h"
#include "policy/policy.h"

#define NOW ((time_t)1798761600) /* 2027-01-01T00:00:00Z */

void target_test(const char *bytes, size_t length);

/* A variant of the input that is still well formed, or NULL to leave the change to libFuzzer. */
const char *target_vary(const char *bytes, size_t length, unsigned *random);

/* One of the presets, or the seed policy that uses every key. */
const struct policy *target_policy(size_t choice);

/* The labels of every namespace, in the running arena. */
const json_t *target_labels(void);

/* The first document, or NULL. */
json_t *target_read_yaml(const char *bytes, size_t length);

/* Reports a finding. */
_Noreturn void target_fail(const char *format, ...) PRINTF_LIKE(1, 2);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : target_fail(__VA_ARGS__))

/* Requires UTF-8 with no control character but those in `permitted`. */
void require_printable(const char *text, const char *permitted);
