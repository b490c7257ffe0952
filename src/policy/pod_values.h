/* Schemas for what a profile puts into a pod. They accept only what the API server accepts, since
 * a bad value would get every matching pod rejected. */
#pragma once

#include "codec/schema.h"

extern const struct schema schema_namespace;
extern const struct schema schema_object_name;
extern const struct schema schema_qualified_name;
extern const struct schema schema_extended_resource;
extern const struct schema schema_label_value;
extern const struct schema schema_label_pattern;
extern const struct schema schema_labels;
extern const struct schema schema_absolute_path;
extern const struct schema schema_size;
extern const struct schema schema_capability;
extern const struct schema schema_variables;
extern const struct schema schema_toleration;
extern const struct schema schema_pull_secret;
extern const struct schema schema_host_mount;
