/* Kubernetes quantities: "1", "500m", "1e3", "2Gi", or a bare number in a manifest. */
#ifndef GPUGATE_K8S_QUANTITY_H
#define GPUGATE_K8S_QUANTITY_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Gives the value rounded up to a whole number, at most INT64_MAX; 0 if it is not above zero.
 * Null is 0. Fails for anything that is not a quantity. */
bool quantity_parse(const json_t *quantity, int64_t *value);

/* The same test, without the cost of converting. */
bool quantity_is_valid(const json_t *quantity);

/* The same, for a quantity whose shape is checked. */
int64_t quantity_value(const json_t *quantity);

/* Stops at INT64_MAX. */
int64_t quantity_add(int64_t a, int64_t b);

#endif
