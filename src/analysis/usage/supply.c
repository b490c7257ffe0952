#include "analysis/usage/supply.h"

#include <stdlib.h>

#include "base/text.h"
#include "engine/gpu.h"
#include "k8s/fields.h"
#include "k8s/quantity.h"

#define MIG_PREFIX "nvidia.com/mig-"
#define SHARED_SUFFIX ".shared"

/* Models are named as NVIDIA's feature discovery names them. */
#define MIG_MARK "-MIG-"
#define SHARED_MARK "-SHARED"

/* clang-format off */
static const struct field node_fields[] = {
    FIELD_OF("metadata", OBJECT, FIELDS(FIELD("name", TEXT), FIELD("labels", TEXT_MAP))),
    FIELD_OF("spec", OBJECT, FIELDS(FIELD("unschedulable", BOOL))),
    FIELD_OF("status", OBJECT, FIELDS(FIELD("allocatable", QUANTITIES))),
    {0},
};
static const struct field slice_fields[] = {
    FIELD_OF("spec", OBJECT, FIELDS(
        FIELD("driver", TEXT), FIELD("nodeName", TEXT),
        FIELD_OF("pool", OBJECT, FIELDS(FIELD("name", TEXT), FIELD("generation", INTEGER))),
        FIELD_OF("devices", OBJECTS, FIELDS(FIELD("name", TEXT))))),
    {0},
};
/* clang-format on */

static size_t length_unshared(const char *resource)
{
    size_t length = strlen(resource), suffix = strlen(SHARED_SUFFIX);
    return length > suffix && text_is(resource + length - suffix, SHARED_SUFFIX) ? length - suffix
                                                                                 : length;
}

enum gpu_form supply_form(const char *name)
{
    if (name[length_unshared(name)] || text_is(name, "volcano.sh/vgpu-number"))
        return FORM_SHARE;
    return text_starts(name, MIG_PREFIX) || text_is(gpu_class_of(name), "mig.nvidia.com")
               ? FORM_SLICE
               : FORM_WHOLE;
}

const char *supply_shared_model(const char *model)
{
    return strstr(model, SHARED_MARK) || supply_form(model) == FORM_SHARE
               ? model
               : text_format("%s" SHARED_MARK, model);
}

struct usage_node *supply_node(struct usage *usage, const char *name)
{
    struct usage_node *node = map_get(&usage->nodes, name);
    if (!node)
        map_put(&usage->nodes, name, node = ARENA_NEW(struct usage_node));
    return node;
}

struct stock *supply_resource(struct usage *usage, struct usage_node *node, const char *resource)
{
    for (struct stock *stock = node->stocks; stock; stock = stock->next)
        if (text_is(stock->resource, resource))
            return stock;
    struct stock *stock = ARENA_NEW(struct stock);
    resource = set_keep(&usage->texts, resource);
    *stock = (struct stock){gpu_class_of(resource), supply_form(resource), node,
                            .resource = resource, .next = node->stocks};
    return node->stocks = stock;
}

struct stock *supply_device(struct usage *usage, const char *driver, const char *pool,
                            const char *device)
{
    const char *key = text_format("%s/%s/%s", driver, pool, device);
    struct stock *stock = map_get(&usage->devices, key);
    if (!stock)
        map_put(&usage->devices, key, stock = ARENA_NEW(struct stock));
    return stock;
}

static const char *product_of(const json_t *labels)
{
    static const char *const keys[] = {"nvidia.com/gpu.product",
                                       "cloud.google.com/gke-accelerator",
                                       "karpenter.k8s.aws/instance-gpu-name",
                                       "eks.amazonaws.com/instance-gpu-name",
                                       "karpenter.azure.com/sku-gpu-name",
                                       NULL};
    for (const char *const *key = keys; *key; key++)
        if (*member_text(labels, *key))
            return member_text(labels, *key);
    return NULL;
}

/* A node may offer slices or shares under the name of a whole GPU. Only its metadata tells. */
static struct stock describe_resource(const struct policy *policy, const json_t *metadata,
                                      const char *resource)
{
    struct stock stock = {resource, supply_form(resource)};
    if (!gpu_is_nvidia(policy, resource))
        return stock;
    const json_t *labels = member(metadata, "labels");
    const char *base = text_copy(resource, length_unshared(resource));
    const char *own = member_text(labels, text_format("%s.product", base));
    const char *product = *own ? own : product_of(labels);
    const char *profile = text_starts(base, MIG_PREFIX)
                              ? base + strlen(MIG_PREFIX)
                              : member_text(labels, "cloud.google.com/gke-gpu-partition-size");
    if (product)
        stock.model = *profile && !strstr(product, MIG_MARK)
                          ? text_format("%s" MIG_MARK "%s", product, profile)
                          : product;
    if (stock.form == FORM_SHARE || strstr(stock.model, SHARED_MARK) ||
        strtol(member_text(labels, text_format("%s.replicas", base)), NULL, 10) > 1 ||
        member(labels, "cloud.google.com/gke-gpu-sharing-strategy") ||
        member(member(metadata, "annotations"), "hami.io/node-nvidia-register"))
        return (struct stock){supply_shared_model(stock.model), FORM_SHARE};
    if (*profile || strstr(stock.model, MIG_MARK))
        stock.form = FORM_SLICE;
    return stock;
}

static bool is_closed(const json_t *node)
{
    JSON_EACH (condition, member(member(node, "status"), "conditions"))
        if (text_is(member_text(condition, "type"), "Ready") &&
            !text_is(member_text(condition, "status"), "True"))
            return true;
    return member_true(member(node, "spec"), "unschedulable");
}

bool usage_add_node(struct usage *usage, json_t *object, struct error *error)
{
    if (!fields_check(node_fields, object, error))
        return false;
    struct arena *own = arena_switch(usage->arena);
    struct usage_node *node = supply_node(usage, object_name(object));
    node->is_closed = is_closed(object);
    MEMBER_EACH (resource, amount, member(member(object, "status"), "allocatable")) {
        if (!gpu_is_resource(usage->policy, resource))
            continue;
        arena_switch(own);
        struct stock found = describe_resource(usage->policy, member(object, "metadata"), resource);
        int64_t total = quantity_value(amount);
        arena_switch(usage->arena);
        struct stock *stock = supply_resource(usage, node, resource);
        stock->model = set_keep(&usage->texts, found.model);
        stock->form = found.form;
        stock->total = total;
    }
    arena_switch(own);
    return true;
}

/* v1beta1 has the attributes under `basic`. A name may come with its driver's domain. */
static const char *attribute(const json_t *device, const char *driver, const char *name)
{
    const json_t *basic = member(device, "basic");
    const json_t *attributes = member(basic ? basic : device, "attributes");
    const json_t *value = member(attributes, name);
    return member_text(value ? value : member(attributes, text_format("%s/%s", driver, name)),
                       "string");
}

static struct stock describe_device(const json_t *device, const char *driver)
{
    const char *product = attribute(device, driver, "productName");
    char *model =
        *product ? text_copy(product, strlen(product)) : text_copy(driver, strlen(driver));
    for (char *blank = model; (blank = strchr(blank, ' '));)
        *blank = '-';
    if (text_is(attribute(device, driver, "type"), "mig"))
        return (struct stock){
            text_format("%s" MIG_MARK "%s", model, attribute(device, driver, "profile")),
            FORM_SLICE};
    return (struct stock){model, FORM_WHOLE};
}

/* A driver is known by the device class of its name, as NVIDIA's, AMD's and Intel's have one. */
bool usage_add_slice(struct usage *usage, json_t *slice, struct error *error)
{
    if (!fields_check(slice_fields, slice, error))
        return false;
    const json_t *spec = member(slice, "spec");
    const char *driver = member_text(spec, "driver"), *node = member_text(spec, "nodeName");
    const char *pool = member_text(member(spec, "pool"), "name");
    const char *key = text_format("%s/%s", driver, pool);
    int64_t generation = json_integer_value(member(member(spec, "pool"), "generation"));
    if (!gpu_is_class(usage->policy, driver))
        return true;
    struct arena *own = arena_switch(usage->arena);
    map_add(&usage->pools, key, ARENA_NEW(int64_t));
    int64_t *newest = map_get(&usage->pools, key);
    *newest = generation > *newest ? generation : *newest;
    JSON_EACH (device, generation == *newest ? member(spec, "devices") : NULL) {
        arena_switch(own);
        struct stock found = describe_device(device, driver);
        arena_switch(usage->arena);
        *supply_device(usage, driver, pool, member_text(device, "name")) =
            (struct stock){set_keep(&usage->texts, found.model),
                           found.form,
                           *node ? supply_node(usage, node) : NULL,
                           1,
                           .newest = newest,
                           .generation = generation};
    }
    arena_switch(own);
    return true;
}

static void count_stock(struct map *models, const struct stock *stock)
{
    if (stock->total == 0 || (stock->newest && stock->generation < *stock->newest))
        return;
    struct usage_model *model = map_get(models, stock->model);
    if (!model) {
        map_put(models, stock->model, model = ARENA_NEW(struct usage_model));
        *model = (struct usage_model){stock->model, stock->form};
    }
    int64_t held = stock->held < stock->total ? stock->held : stock->total;
    model->total = quantity_add(model->total, stock->total);
    model->held = quantity_add(model->held, held);
    if (!stock->node || !stock->node->is_closed)
        model->free = quantity_add(model->free, stock->total - held);
}

struct list supply_models(const struct usage *usage)
{
    struct map models = {0};
    LIST_EACH (const struct usage_node, node, &usage->nodes.values)
        for (const struct stock *stock = node->stocks; stock; stock = stock->next)
            count_stock(&models, stock);
    LIST_EACH (const struct stock, device, &usage->devices.values)
        count_stock(&models, device);
    struct list sorted = {0}, names = map_sorted_keys(&models);
    LIST_EACH (const char, name, &names)
        list_add(&sorted, map_get(&models, name));
    return sorted;
}
