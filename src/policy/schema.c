#include "policy/schema.h"

#include "base/glob.h"
#include "base/text.h"
#include "policy/entries.h"
#include "policy/limits.h"
#include "policy/pod_values.h"
#include "policy/tables.h"
#include "policy/workloads.h"

#define SECONDS_PER_DAY 86400
#define ENTRY_NAME "[A-Za-z0-9][-A-Za-z0-9_.]*"

bool day_end(const char *day, time_t *end)
{
    struct tm parts = {0};
    if (!strptime(day, "%Y-%m-%d", &parts))
        return false;
    int day_of_month = parts.tm_mday;
    *end = timegm(&parts) + SECONDS_PER_DAY;
    return parts.tm_mday == day_of_month;
}

static bool check_day(const struct node *node, struct error *error)
{
    time_t end = 0;
    return day_end(node->text, &end) ||
           node_error(node, error, "there is no such day as %s", node->text);
}

static bool check_mount_paths(const struct node *add, struct error *error)
{
    struct map paths = {0};
    if (node_get(add, "sharedMemory"))
        set_add(&paths, "/dev/shm");
    LIST_EACH (const struct node, mount, node_items(add, "hostMounts")) {
        const char *path = node_text(mount, node_get(mount, "mountPath") ? "mountPath" : "path");
        if (!set_add(&paths, path_clean(path)))
            return node_error(mount, error, "two things are mounted at %s", text_quote(path));
    }
    return true;
}

static bool check_grant(const struct node *grant, struct error *error)
{
    static const char *const needed[] = {"namespaces", "serviceAccounts", "allow", NULL};
    if (node_true(grant, "disabled"))
        return node_get(grant, "name") ||
               node_error(grant, error, "a disabled grant needs the name of the one to drop");
    for (const char *const *key = needed; *key; key++)
        if (!node_get(grant, *key))
            return node_error(grant, error, "a grant needs the key \"%s\"", *key);
    return true;
}

static bool check_tenant(const struct node *tenant, struct error *error)
{
    const struct node *quota = node_get(tenant, setting_keys[SETTING_QUOTA]);
    if (node_true(tenant, "disabled"))
        return node_get(tenant, "name") ||
               node_error(tenant, error,
                          "a disabled tenant entry needs the name of the one to drop");
    if (quota && node_get(tenant, "pods"))
        return node_error(quota, error,
                          "gpuQuota counts a whole namespace, so it cannot stand beside pods");
    return node_get(tenant, "namespaces") ||
           node_error(tenant, error, "an entry of tenants needs the key \"namespaces\"");
}

/* clang-format off */
const struct schema schema_day = {
    SCHEMA_TEXT, .pattern = "^[0-9]{4}-[0-9]{2}-[0-9]{2}$", .check = check_day,
    .what = "a day such as 2027-06-30"};

static const struct schema entry_name = {
    SCHEMA_TEXT, .pattern = "^" ENTRY_NAME "$",
    .what = "a name of letters, digits, \"-\", \"_\" and \".\""};

static const struct schema namespace = {
    SCHEMA_TEXT, .pattern = "^(@" ENTRY_NAME "|[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?)$",
    .what = "a namespace, a pattern with *, or \"@set\""};

static const struct schema namespaces = {SCHEMA_LIST, .item = &namespace};
static const struct schema set = {SCHEMA_LIST, .item = &namespace, .or_map = &schema_selector};

static const struct schema accounts = {SCHEMA_LIST, .item = &(const struct schema){
    SCHEMA_TEXT, .pattern = "^[a-z0-9*]([-a-z0-9.*]*[a-z0-9*])?$",
    .what = "a service account's name without its namespace, or a pattern with *"}};

static const struct schema resource = {
    SCHEMA_TEXT, .pattern = "^[A-Za-z0-9*][-A-Za-z0-9_./*]*$",
    .what = "a resource such as nvidia.com/gpu, or a pattern with *"};

static const struct schema resources = {SCHEMA_LIST, .item = &resource};

static const struct schema remark = {SCHEMA_TEXT, .max_length = 500};

static const struct schema label_patterns = {
    SCHEMA_MAP, .key = &schema_qualified_name, .item = &schema_label_pattern};

const struct schema schema_rules = {
    SCHEMA_MAP,
    .key = &(const struct schema){SCHEMA_TEXT, .choices = rule_names, .what = "rule"},
    .item = &(const struct schema){SCHEMA_TEXT, .choices = mode_names, .what = "mode"}};

static const struct schema allowed_rules = {SCHEMA_LIST, .item = &(const struct schema){
    SCHEMA_TEXT, .choices = (const char *const[]){RULE_TABLE(RULE_NAME) GROUP_NAMES, "*", NULL},
    .what = "rule"}};

#define KEY(id, code, ...) {__VA_ARGS__},
#define SETTING(id, rule, merging, key, schema, help) \
    {key, RULE_##rule == RULE_NONE ? (schema) : SCHEMA_OR_NONE(schema), help},

static const struct schema match = {SCHEMA_RECORD, .fields = SCHEMA_FIELDS{MATCH_TABLE(KEY) {0}}};

static const struct schema add = {
    SCHEMA_RECORD, .check = check_mount_paths, .fields = SCHEMA_FIELDS{ADDITION_TABLE(KEY) {0}}};

#define COMBINE {"combine", SCHEMA_ONE_OF("join", "yield", "replace"), \
    "Ignored but in presets: what to do where an earlier one has an entry of this name."}

static const struct schema profile = {SCHEMA_RECORD, .fields = SCHEMA_FIELDS{
    {"name", &entry_name, "Replaces an earlier profile of this name.", SCHEMA_REQUIRED},
    {"disabled", &schema_bool, "Drops an earlier profile of this name."},
    COMBINE,
    {"match", &match, "All must hold. Default: every pod that requests a GPU."},
    {"add", &add, "What matching pods get."},
    {0}}};

static const struct schema granted_path = {SCHEMA_RECORD, .fields = SCHEMA_FIELDS{
    {"path", &schema_absolute_path, "Covers what is below it too. * stops at /.", SCHEMA_REQUIRED},
    {"readOnly", &schema_bool, "Every mount of it must be read-only."},
    {0}}};

static const struct schema grant = {SCHEMA_RECORD, .check = check_grant, .fields = SCHEMA_FIELDS{
    {"name", &entry_name, "Replaces an earlier grant of this name."},
    {"disabled", &schema_bool, "Drops an earlier grant of this name."},
    COMBINE,
    {"owner", &remark, "Whom to ask about it."},
    {"reason", &remark, "Why it is needed."},
    {"namespaces", &namespaces, "Where it holds. Tenants must not be able to create these."},
    {"serviceAccounts", &accounts, "The pods' accounts."},
    {"allow", &allowed_rules, "The rules that they may break."},
    GRANT_LIST_TABLE(KEY)
    {"images", SCHEMA_LIST_OF(&schema_name), "Only these images. Default: any."},
    {"containers", SCHEMA_LIST_OF(&schema_name), "Only containers of these names. Default: any."},
    {"expires", &schema_day, "The last day on which it holds, in UTC."},
    {0}}};

#define RULES_HELP "Each rule's mode. baseline and restricted name several at once; a named one wins."

static const struct schema tenant = {SCHEMA_RECORD, .check = check_tenant, .fields = SCHEMA_FIELDS{
    {"name", &entry_name, "Replaces an earlier tenant entry of this name."},
    {"disabled", &schema_bool, "Drops an earlier tenant entry of this name."},
    {"namespaces", &namespaces, "Where these settings apply. Required."},
    {"pods", &schema_pod_selector, "Only pods with these labels, which their author chooses."},
    {"expires", &schema_day, "The last day on which it holds, in UTC."},
    {"rules", &schema_rules, RULES_HELP},
    SETTING_TABLE(SETTING)
    {0}}};

static const struct schema exempt = {SCHEMA_RECORD, .fields = SCHEMA_FIELDS{
    {"namespaces", &namespaces, "Tenants must not be able to create these.", SCHEMA_MAY_BE_NULL},
    {"users", SCHEMA_LIST_OF(&schema_name), "Requesters, not pods' accounts.", SCHEMA_MAY_BE_NULL},
    {"groups", SCHEMA_LIST_OF(&schema_name), "Requesters' groups.", SCHEMA_MAY_BE_NULL},
    {0}}};

/* A key with no value counts as absent only where that allows nothing: a grant's `hostPaths:` whose
 * entries are commented out must not come to mean any path. */
const struct schema policy_schema = {SCHEMA_RECORD, .fields = SCHEMA_FIELDS{
    {"apiVersion", SCHEMA_ONE_OF(POLICY_API_VERSION), "May be left out."},
    {"kind", SCHEMA_ONE_OF(POLICY_KIND), "May be left out."},
    {"namespaceSets", SCHEMA_MAP_OF(&entry_name, &set),
     "Lists of namespaces, or label selectors, used as \"@name\".", SCHEMA_MAY_BE_NULL},
    {"workloads", SCHEMA_LIST_OF(&schema_workloads_entry),
     "Kinds that make pods, besides the built-in ones.", SCHEMA_MAY_BE_NULL},
    {"gpuResources", &resources,
     "Resources that count as GPUs, besides NVIDIA's usual ones.", SCHEMA_MAY_BE_NULL},
    {"gpuDeviceClasses", SCHEMA_LIST_OF(&schema_name),
     "DRA classes that count as GPUs, besides NVIDIA's usual ones.", SCHEMA_MAY_BE_NULL},
    {"gpuMakers", SCHEMA_LIST_OF(&schema_object_name),
     "Domains, besides the known ones, whose GPUs count toward limits and are not NVIDIA's.",
     SCHEMA_MAY_BE_NULL},
    {"gpuShareResources", &resources,
     "Resources that ask for a part of a GPU, which a scheduler's webhook then requests.",
     SCHEMA_MAY_BE_NULL},
    {"gpuVariables", SCHEMA_MAP_OF(&schema_name, SCHEMA_LIST_OF(&schema_text)),
     "Variables that break gpuBypass, each with the values that do not.", SCHEMA_MAY_BE_NULL},
    {"gpuAnnotations", SCHEMA_MAP_OF(&schema_name, SCHEMA_LIST_OF(&schema_name)),
     "Annotations that break gpuBypass, each with the users who may set it.", SCHEMA_MAY_BE_NULL},
    {"kaiSchedulers", SCHEMA_LIST_OF(&schema_object_name),
     "The scheduler names under which KAI gives out fractions.", SCHEMA_MAY_BE_NULL},
    {"renameResources", &(const struct schema){SCHEMA_MAP, .key = &schema_qualified_name,
                                               .item = &schema_extended_resource},
     "New resource names by old ones.", SCHEMA_MAY_BE_NULL},
    {"trial", &schema_bool,
     "Warns where the policy would refuse, and hides and limits nothing. No later file ends it."},
    {"sccAdmission", &schema_bool, "The cluster has OpenShift's SCC admission, which runs first."},
    {"accountProposals", &schema_bool,
     "A MutatingAdmissionPolicy proposes an account before SCC admission. The chart sets this."},
    SETTING_TABLE(SETTING)
    {"exempt", &exempt, "Pods that are neither changed nor judged.", SCHEMA_MAY_BE_NULL},
    {"profiles", SCHEMA_LIST_OF(&profile), "What matching pods get.", SCHEMA_MAY_BE_NULL},
    {"rules", &schema_rules, RULES_HELP, SCHEMA_MAY_BE_NULL},
    {"tenants", SCHEMA_LIST_OF(&tenant),
     "Settings for some namespaces. Every match applies, in order.", SCHEMA_MAY_BE_NULL},
    {"grants", SCHEMA_LIST_OF(&grant), "Who may break which rules.", SCHEMA_MAY_BE_NULL},
    {0}}};
/* clang-format on */
