#include "policy/pod_values.h"

#include <string.h>

#include "base/glob.h"
#include "base/text.h"
#include "k8s/quantity.h"

#define DNS_LABEL "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
#define DNS_NAME DNS_LABEL "(\\." DNS_LABEL ")*"
#define LABEL_PART "[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?"
#define QUALIFIED_NAME "(" DNS_NAME "/)?" LABEL_PART

#define DNS_NAME_MAX 253
#define LABEL_PART_MAX 63

static bool check_name_lengths(const struct node *node, struct error *error)
{
    const char *slash = strchr(node->text, '/');
    if (strlen(slash ? slash + 1 : node->text) <= LABEL_PART_MAX &&
        (!slash || slash - node->text <= DNS_NAME_MAX))
        return true;
    return node_error(node, error, "%s is too long: at most %d characters, after a prefix of %d",
                      text_quote(node->text), LABEL_PART_MAX, DNS_NAME_MAX);
}

static bool check_field_path(const struct node *node, struct error *error)
{
    const char *quote = strchr(node->text, '\'');
    return !quote || check_name_lengths(
                         node_new_text(text_copy(quote + 1, strcspn(quote + 1, "'")), node), error);
}

static bool check_extended_resource(const struct node *node, struct error *error)
{
    if (strstr(node->text, "kubernetes.io/") || text_starts(node->text, "requests."))
        return node_error(node, error, "%s is a name that Kubernetes reserves",
                          text_quote(node->text));
    return check_name_lengths(node, error);
}

static bool check_no_parent(const struct node *node, struct error *error)
{
    return !strstr(text_format("%s/", node->text), "/../") ||
           node_error(node, error, "path %s must not hold \"..\"", text_quote(node->text));
}

/* With the prefix, the API server rejects some beside what SCC admission stamps. */
static bool check_capability(const struct node *node, struct error *error)
{
    return !text_starts(node->text, "CAP_") ||
           node_error(node, error, "write the capability %s without CAP_", text_quote(node->text));
}

static bool check_size(const struct node *node, struct error *error)
{
    return quantity_value(node->value) > 0 ||
           node_error(node, error, "%s is not a size above zero, such as 2Gi",
                      text_quote(node->text));
}

static bool check_variable(const struct node *node, struct error *error)
{
    return !node_get(node, "value") || !node_get(node, "valueFrom") ||
           node_error(node, error, "a variable takes value or valueFrom, not both");
}

static bool check_variables(const struct node *node, struct error *error)
{
    struct map names = {0};
    LIST_EACH (const struct node, variable, &node->items)
        if (!set_add(&names, node_text(variable, "name")))
            return node_error(variable, error, "variable %s is added twice",
                              text_quote(node_text(variable, "name")));
    return true;
}

static bool check_one_source(const struct node *node, struct error *error)
{
    return node->pairs.values.count == 1 ||
           node_error(node, error, "valueFrom takes exactly one source");
}

static bool check_toleration(const struct node *node, struct error *error)
{
    bool exists = text_is(node_text(node, "operator"), "Exists");
    if (exists && *node_text(node, "value"))
        return node_error(node, error, "a toleration with operator Exists takes no value");
    if (!exists && !*node_text(node, "key"))
        return node_error(node, error, "a toleration with no key needs operator Exists");
    if (node_get(node, "tolerationSeconds") && !text_is(node_text(node, "effect"), "NoExecute"))
        return node_error(node, error, "tolerationSeconds needs effect NoExecute");
    return true;
}

static bool check_host_mount(const struct node *node, struct error *error)
{
    const char *mount_path = node_text(node, node_get(node, "mountPath") ? "mountPath" : "path");
    return !text_is(path_clean(mount_path), "/") ||
           node_error(node, error, "nothing can be mounted at /; set mountPath");
}

/* clang-format off */
const struct schema schema_namespace = {
    SCHEMA_TEXT, .pattern = "^" DNS_LABEL "$", .max_length = LABEL_PART_MAX,
    .what = "a name of up to 63 lower-case letters, digits and \"-\""};

const struct schema schema_object_name = {
    SCHEMA_TEXT, .pattern = "^" DNS_NAME "$", .max_length = DNS_NAME_MAX,
    .what = "a name of lower-case letters, digits, \"-\" and \".\""};

const struct schema schema_qualified_name = {
    SCHEMA_TEXT, .pattern = "^" QUALIFIED_NAME "$", .check = check_name_lengths,
    .what = "a name such as team or example.com/team"};

const struct schema schema_extended_resource = {
    SCHEMA_TEXT, .pattern = "^" DNS_NAME "/" LABEL_PART "$", .check = check_extended_resource,
    .what = "a resource such as nvidia.com/gpu"};

const struct schema schema_label_value = {
    SCHEMA_TEXT, .pattern = "^(" LABEL_PART ")?$", .max_length = LABEL_PART_MAX,
    .what = "a label value (letters, digits, \"-\", \"_\" and \".\")"};

const struct schema schema_label_pattern = {
    SCHEMA_TEXT, .pattern = "^([A-Za-z0-9*]([-A-Za-z0-9_.*]*[A-Za-z0-9*])?)?$",
    .max_length = LABEL_PART_MAX, .what = "a label value, or a pattern with *"};

const struct schema schema_labels = {
    SCHEMA_MAP, .key = &schema_qualified_name, .item = &schema_label_value};

const struct schema schema_absolute_path = {
    SCHEMA_TEXT, .pattern = "^/", .check = check_no_parent, .what = "an absolute path"};

const struct schema schema_size = {
    SCHEMA_TEXT, .pattern = "^[0-9]+(\\.[0-9]+)?([kMGTPE]|[KMGTPE]i|[eE][0-9]+)?$",
    .check = check_size, .what = "a size such as 2Gi"};

const struct schema schema_capability = {
    SCHEMA_TEXT, .pattern = "^[A-Z][A-Z_]*$", .check = check_capability,
    .what = "a capability such as IPC_LOCK"};

/* The characters that every version of Kubernetes accepts. */
static const struct schema variable_name = {
    SCHEMA_TEXT, .pattern = "^(\\.?[-_A-Za-z][-._A-Za-z0-9]*)$",
    .what = "a variable's name (letters, digits, \"_\", \"-\" and \".\", and no digit first)"};

static const struct schema key_reference = {SCHEMA_RECORD, .fields = SCHEMA_FIELDS{
    {"name", &schema_object_name, "An object in the pod's namespace.", SCHEMA_REQUIRED},
    {"key", &(const struct schema){SCHEMA_TEXT, .pattern = "^\\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$",
                                   .max_length = DNS_NAME_MAX, .what = "a data key"},
     "The key in it.", SCHEMA_REQUIRED},
    {"optional", &schema_bool, "Whether the pod starts without it."},
    {0}}};

static const struct schema field_reference = {SCHEMA_RECORD, .fields = SCHEMA_FIELDS{
    {"apiVersion", SCHEMA_ONE_OF("v1"), "The version that the path is written for."},
    {"fieldPath", &(const struct schema){
         SCHEMA_TEXT, .what = "a field of the pod, such as spec.nodeName", .check = check_field_path,
         .pattern = "^(metadata\\.(name|namespace|uid|(labels|annotations)\\['" QUALIFIED_NAME "'])"
                    "|spec\\.(nodeName|serviceAccountName)|status\\.(host|pod)IPs?)$"},
     "A field of the pod.", SCHEMA_REQUIRED},
    {0}}};

static const struct schema resource_reference = {SCHEMA_RECORD, .fields = SCHEMA_FIELDS{
    {"resource", SCHEMA_ONE_OF("limits.cpu", "limits.memory", "limits.ephemeral-storage",
                               "requests.cpu", "requests.memory", "requests.ephemeral-storage"),
     "A resource of the container.", SCHEMA_REQUIRED},
    {0}}};

static const struct schema value_source = {
    SCHEMA_RECORD, .check = check_one_source, .fields = SCHEMA_FIELDS{
    {"fieldRef", &field_reference, "A field of the pod."},
    {"resourceFieldRef", &resource_reference, "A limit or request of the container."},
    {"configMapKeyRef", &key_reference, "A key of a ConfigMap."},
    {"secretKeyRef", &key_reference, "A key of a Secret."},
    {0}}};

static const struct schema variable = {
    SCHEMA_RECORD, .check = check_variable, .fields = SCHEMA_FIELDS{
    {"name", &variable_name, "The variable's name.", SCHEMA_REQUIRED},
    {"value", &schema_text, "Its value.", SCHEMA_MAY_BE_NULL},
    {"valueFrom", &value_source, "Where its value comes from."},
    {0}}};

const struct schema schema_variables = {SCHEMA_LIST, .item = &variable, .check = check_variables};

const struct schema schema_toleration = {
    SCHEMA_RECORD, .check = check_toleration, .fields = SCHEMA_FIELDS{
    {"key", &(const struct schema){SCHEMA_TEXT, .pattern = "^(" QUALIFIED_NAME ")?$",
                                   .check = check_name_lengths, .what = "a taint's key"},
     "The taint's key; none for every taint."},
    {"operator", SCHEMA_ONE_OF("Equal", "Exists"), "Default: Equal."},
    {"value", &schema_label_value, "The taint's value, with Equal."},
    {"effect", SCHEMA_ONE_OF("NoSchedule", "PreferNoSchedule", "NoExecute", ""),
     "Default: every effect."},
    {"tolerationSeconds", &schema_count, "How long the pod stays, with NoExecute."},
    {0}}};

const struct schema schema_pull_secret = {SCHEMA_RECORD, .fields = SCHEMA_FIELDS{
    {"name", &schema_object_name, "A Secret in the pod's namespace.", SCHEMA_REQUIRED},
    {0}}};

const struct schema schema_host_mount = {
    SCHEMA_RECORD, .check = check_host_mount, .fields = SCHEMA_FIELDS{
    {"path", &schema_absolute_path, "The path on the node.", SCHEMA_REQUIRED},
    {"mountPath", &schema_absolute_path, "The path in the container. Default: the same."},
    {"type", SCHEMA_ONE_OF("Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket",
                           "CharDevice", "BlockDevice", ""),
     "What must be there. With none, a missing path is created as a directory."},
    {"readOnly", &schema_bool, "Default: false."},
    {0}}};
/* clang-format on */
