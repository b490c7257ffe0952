/* Schemas for the policy's entries that are neither a pod's values nor one line long. */
#pragma once

#include <stdint.h>

#include "codec/schema.h"

extern const struct schema schema_selector;
extern const struct schema schema_pod_selector;
extern const struct schema schema_pool;
extern const struct schema schema_duration;
extern const struct schema schema_ports;

/* Of text that fits schema_duration, such as "1h30m". */
int64_t duration_seconds(const char *text);
const char *duration_spell(int64_t seconds);

/* Whether `ports`, which fits schema_ports, is or holds the number `port`. */
bool ports_hold(const char *ports, const char *port);
