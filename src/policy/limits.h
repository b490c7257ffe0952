/* Schemas for the values of limits and allow-lists. */
#pragma once

#include "codec/schema.h"

extern const struct schema schema_priority_class;
extern const struct schema schema_key_pattern;
extern const struct schema schema_image_pattern;
extern const struct schema schema_required_label;
extern const struct schema schema_quota_name;
extern const struct schema schema_pod_resource;
extern const struct schema schema_quantity;
