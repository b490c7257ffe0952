#include "policy/limits.h"

#include "base/text.h"
#include "k8s/image.h"
#include "k8s/quantity.h"
#include "policy/pod_values.h"

static bool check_image_pattern(const struct node *node, struct error *error)
{
    const char *text = node->text;
    const char *name = text_copy(text, strcspn(text, ":@"));
    if (!strpbrk(text, "/*") && (strchr(name, '.') || text_is(name, "localhost")))
        return node_error(node, error, "%s names only a registry; write %s", text_quote(text),
                          text_quote(text_format("%s/*", text)));
    return image_pattern_is_valid(node->text) ||
           node_error(node, error,
                      "%s can match no image; write one such as registry.example/team/* or "
                      "nginx:1.27",
                      text_quote(node->text));
}

static bool check_priority_class(const struct node *node, struct error *error)
{
    return !text_starts(node->text, "system-") ||
           node_error(node, error,
                      "no list allows a system class such as %s; use a grant with priorityClasses",
                      text_quote(node->text));
}

static bool check_required_label(const struct node *node, struct error *error)
{
    if (node->pairs.values.count != 1)
        return node_error(node, error,
                          "a required label takes exactly one of value, oneOf and "
                          "fromNamespaceLabel");
    return !node_get(node, "oneOf") || node_items(node, "oneOf")->count ||
           node_error(node, error, "oneOf is empty, so every pod would be refused");
}

/* A ResourceQuota would take these too, and count something else or nothing. */
static bool check_quota_name(const struct node *node, struct error *error)
{
    if (strchr(node->text, '*'))
        return node_error(node, error, "a quota cannot sum names, so %s must hold no *",
                          text_quote(node->text));
    if (text_starts(node->text, "requests.") || text_starts(node->text, "limits."))
        return node_error(node, error, "write %s without its first word", text_quote(node->text));
    const struct schema *schema =
        strchr(node->text, '/') ? &schema_extended_resource : &schema_object_name;
    if (text_among(node->text, (const char *[]){"cpu", "memory", "pods", "gpu", NULL}) ||
        !schema_accepts(schema, node->text))
        return node_error(node, error,
                          "%s is neither a resource such as nvidia.com/gpu nor a device class "
                          "such as gpu.nvidia.com",
                          text_quote(node->text));
    return true;
}

static bool check_quantity(const struct node *node, struct error *error)
{
    return (quantity_is_valid(node->value) && quantity_milli(node->value) < INT64_MAX) ||
           node_error(node, error, "%s is too large", text_quote(node->text));
}

/* clang-format off */
const struct schema schema_priority_class = {
    SCHEMA_TEXT, .pattern = "^[a-z0-9*]([-a-z0-9.*]*[a-z0-9*])?$",
    .check = check_priority_class, .what = "a name in lower case, or a pattern with *"};

const struct schema schema_key_pattern = {
    SCHEMA_TEXT, .pattern = "^[A-Za-z0-9*][-A-Za-z0-9_./*]*$",
    .what = "a taint's key such as example.com/spot, or a pattern with *"};

const struct schema schema_image_pattern = {
    SCHEMA_TEXT, .pattern = "^.", .check = check_image_pattern, .what = "an image, or a pattern with *"};

const struct schema schema_required_label = {
    SCHEMA_RECORD, .check = check_required_label, .fields = SCHEMA_FIELDS{
    {"value", &schema_label_value, "The one value."},
    {"oneOf", SCHEMA_LIST_OF(&schema_label_pattern), "The author chooses one that matches."},
    {"fromNamespaceLabel", &schema_qualified_name, "The value of this label of the namespace."},
    {0}}};

const struct schema schema_quota_name = {
    SCHEMA_TEXT, .pattern = "^.", .check = check_quota_name, .what = "a resource or a device class"};

const struct schema schema_pod_resource = {
    SCHEMA_TEXT,
    .pattern = "^(cpu|memory|ephemeral-storage|hugepages-[0-9]+[KMG]i|[-a-z0-9.]+/[-A-Za-z0-9_.]+)$",
    .what = "cpu, memory, ephemeral-storage, hugepages-SIZE or a resource such as rdma/ib"};

const struct schema schema_quantity = {
    SCHEMA_TEXT, .pattern = "^[0-9]+(\\.[0-9]+)?([mkMGTPE]|[KMGTPE]i|[eE][0-9]+)?$",
    .check = check_quantity, .what = "a quantity such as 12, 500m or 96Gi"};
/* clang-format on */
