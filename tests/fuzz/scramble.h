/* One random change to a value, led by the tables that describe it, so that a field that is added
 * to them is fuzzed without more work. `random` is rand_r's state. */
#pragma once

#include "codec/schema.h"
#include "k8s/fields.h"

void scramble_shaped(json_t *object, const struct field *fields, unsigned *random);

/* `value` may be NULL. Returns it, or what replaces it. */
json_t *scramble_by_schema(json_t *value, const struct schema *schema, unsigned *random);
