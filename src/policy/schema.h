/* The policy file's format. */
#pragma once

#include <time.h>

#include "codec/schema.h"

#define POLICY_API_VERSION "gpugate.io/v1"
#define POLICY_KIND "Policy"

extern const struct schema policy_schema;
extern const struct schema schema_rules;
extern const struct schema schema_day;

/* The first second after the day "2027-06-30", in UTC. Fails for a day that does not exist. */
bool day_end(const char *day, time_t *end);
