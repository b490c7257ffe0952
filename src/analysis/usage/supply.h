/* The GPUs that a cluster has: what nodes offer as resources, and the devices of ResourceSlices. */
#pragma once

#include "analysis/usage.h"

/* GPUs that are alike: one resource of a node, or one device. */
struct stock {
    const char *model;
    enum gpu_form form;
    const struct usage_node *node; /* NULL for a device that no one node has */
    int64_t total;                 /* 0 if no node or slice was seen to offer it */
    int64_t held;

    const char *resource;
    struct stock *next;    /* of the same node */
    const int64_t *newest; /* of a device: its pool's generation, */
    int64_t generation;    /* and that of its own slice */
};

struct usage_node {
    bool is_closed; /* it takes no new pod */
    struct stock *stocks;
};

/* These make what is new, so they run in usage->arena. */
struct usage_node *supply_node(struct usage *usage, const char *name);
struct stock *supply_resource(struct usage *usage, struct usage_node *node, const char *resource);
struct stock *supply_device(struct usage *usage, const char *driver, const char *pool,
                            const char *device);

/* As far as the name of a resource or device class tells. */
enum gpu_form supply_form(const char *name);

/* What a share of such a GPU is called. */
const char *supply_shared_model(const char *model);

/* A list of struct usage_model. */
struct list supply_models(const struct usage *usage);
