/* The fields of Kubernetes objects that gpugate reads, and the check of their types. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "codec/field.h"

/* A pod, or a pod template. */
extern const struct field pod_fields[];
extern const struct field pod_metadata_fields[];
extern const struct field pod_spec_fields[];
extern const struct field container_fields[];

/* Checks the types of an object's fields; null passes for any. The error starts with the path of
 * the field at fault. */
bool fields_check(const struct field *fields, const json_t *object, struct error *error);
