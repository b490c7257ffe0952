/* Kubernetes quantities: "1", "500m", "1e3", "2Gi", or a bare number in a manifest. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* True for null too, which is 0. */
bool quantity_is_valid(const json_t *quantity);

/* Rounded up to a whole number, at most INT64_MAX; 0 if it is not valid or not above zero. */
int64_t quantity_value(const json_t *quantity);

/* The same in thousandths, as CPUs are counted. */
int64_t quantity_milli(const json_t *quantity);

/* Such an amount as people write it: "12", "1500m" or, `in_units`, "96Gi" and "500G". */
const char *quantity_spell_milli(int64_t milli, bool in_units);

/* False if quantity_value had to round it up. */
bool quantity_is_whole(const json_t *quantity);

/* Stops at INT64_MAX. */
int64_t quantity_add(int64_t a, int64_t b);
