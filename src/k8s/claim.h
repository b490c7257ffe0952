/* A view of a ResourceClaim or ResourceClaimTemplate, in v1, v1beta2 or v1beta1. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "k8s/kind.h"

/* The most devices that a claim can hold, and so what `allocationMode: All` counts as. */
#define CLAIM_DEVICES_MAX 32

struct claim_choice {
    const char *device_class;
    int64_t count;
};

struct claim {
    const char *field;    /* the path of its requests */
    struct list requests; /* each a list of struct claim_choice, of which one is allocated */
    /* The paths of the fields, as text. */
    struct list admin_access;    /* that ask for devices which others may hold */
    struct list any_tolerations; /* that tolerate every taint of a device */
};

/* NULL if a field that gpugate reads has the wrong type, or a request names no class. */
const struct claim *claim_read(const struct kind *kind, const json_t *object, struct error *error);
