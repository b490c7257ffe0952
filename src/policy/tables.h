/* Everything that a policy can name, each declared by one row. The loader, the JSON Schema and
 * merging follow from these rows. The engine is built from them too, so a row without its code,
 * or code without its row, does not build or is never run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

/* clang-format off */

/* The row `host_path` is the struct rule_host_path in engine/rules/host_path.c.
 *      id               file             name in a policy  default  in `baseline` */
#define RULE_TABLE(ROW) \
    ROW(PRIVILEGED,      privileged,      "privileged",     ENFORCE, false) \
    ROW(HOST_NAMESPACES, host_namespaces, "hostNamespaces", IGNORE,  true)  \
    ROW(HOST_PATH,       host_path,       "hostPath",       IGNORE,  true)  \
    ROW(HOST_PORTS,      host_ports,      "hostPorts",      IGNORE,  true)  \
    ROW(CAPABILITIES,    capabilities,    "capabilities",   IGNORE,  true)  \
    ROW(HOST_PROBES,     host_probes,     "hostProbes",     IGNORE,  true)  \
    ROW(APP_ARMOR,       app_armor,       "appArmor",       IGNORE,  true)  \
    ROW(SE_LINUX,        se_linux,        "seLinux",        IGNORE,  true)  \
    ROW(PROC_MOUNT,      proc_mount,      "procMount",      IGNORE,  true)  \
    ROW(SECCOMP,         seccomp,         "seccomp",        IGNORE,  true)  \
    ROW(SYSCTLS,         sysctls,         "sysctls",        IGNORE,  true)  \
    ROW(HOST_PROCESS,    host_process,    "hostProcess",    IGNORE,  true)  \
    ROW(PRIORITY_CLASS,  priority_class,  "priorityClass",  ENFORCE, false) \
    ROW(GPU_BYPASS,      gpu_bypass,      "gpuBypass",      IGNORE,  false) \
    ROW(GPU_ENV_FROM,    gpu_env_from,    "gpuEnvFrom",     IGNORE,  false) \
    ROW(GPU_TOLERATION,  gpu_toleration,  "gpuToleration",  IGNORE,  false) \
    ROW(GPU_LIMIT,       gpu_limit,       "gpuLimit",       ENFORCE, false) \
    ROW(GPU_POOL,        gpu_pool,        "gpuPool",        ENFORCE, false) \
    ROW(GPU_RUNTIME,     gpu_runtime,     "gpuRuntime",     ENFORCE, false)

/* The tables below have the columns id, code, key, schema and help. */

/* A profile's `add`, applied in this order. The row `variables` is the struct addition_variables
 * in engine/additions/variables.c. */
#define ADDITION_TABLE(ROW) \
    ROW(VARIABLES, variables, "env", &schema_variables, \
        "Variables that the container does not set itself.") \
    ROW(PRIVILEGE, privilege, "privileged", &schema_bool, \
        "Makes the containers privileged. Needs a grant.") \
    ROW(IMAGE_USER, image_user, "runAsImageUser", &schema_bool, \
        "With privileged, on OpenShift: drops the stamped runAsUser and runAsNonRoot.") \
    ROW(HOST_MOUNTS, host_mounts, "hostMounts", SCHEMA_LIST_OF(&schema_host_mount), \
        "Paths of the node. Needs a grant.") \
    ROW(SHARED_MEMORY, shared_memory, "sharedMemory", &schema_size, \
        "The size of a memory-backed /dev/shm.") \
    ROW(TOLERATIONS, tolerations, "tolerations", SCHEMA_LIST_OF(&schema_toleration), \
        "Added unless the pod's own cover them.") \
    ROW(NODE_SELECTOR, node_selector, "nodeSelector", &schema_labels, \
        "Keys that the pod does not set itself.") \
    ROW(RUNTIME_CLASS, runtime_class, "runtimeClassName", &schema_object_name, \
        "For a pod that names none. It must exist.") \
    ROW(ACCOUNT, account, "serviceAccountName", &schema_object_name, \
        "Replaces the account default. It must exist in each namespace.") \
    ROW(PULL_SECRETS, pull_secrets, "imagePullSecrets", SCHEMA_LIST_OF(&schema_pull_secret), \
        "Added to the pod's own.") \
    ROW(LABELS, labels, "labels", &schema_labels, "Keys that the pod does not set itself.") \
    ROW(ANNOTATIONS, annotations, "annotations", \
        SCHEMA_MAP_OF(&schema_qualified_name, &schema_text), \
        "Keys that the pod does not set itself.") \
    ROW(SCHEDULER, scheduler, "schedulerName", &schema_object_name, \
        "Replaces only default-scheduler.") \
    ROW(PRIORITY_CLASS, priority_class, "priorityClassName", &schema_object_name, \
        "For a pod that names none. It must exist.") \
    ROW(CAPABILITIES, capabilities, "capabilities", SCHEMA_LIST_OF(&schema_capability), \
        "Added to the containers' own. Needs a grant.")

/* A profile's `match`, tested in this order. The row `labels` is test_labels in engine/match.c. */
#define MATCH_TABLE(ROW) \
    ROW(NAMESPACES, namespaces, "namespaces", &namespaces, \
        "Where the profile applies. Default: everywhere.") \
    ROW(LABELS, labels, "labels", &label_patterns, "Labels that the pod must have.") \
    ROW(NODE_LABELS, node_labels, "nodeLabels", &label_patterns, \
        "Node labels to which the pod's nodeSelector or required affinity must confine it.") \
    ROW(UNLESS_NODE_LABELS, unless_node_labels, "unlessNodeLabels", \
        SCHEMA_LIST_OF(&schema_qualified_name), \
        "Not a pod that is confined to nodes with one of these label keys.") \
    ROW(CONTAINERS, containers, "containers", SCHEMA_ONE_OF("requesting", "claiming", "all"), \
        "Which containers get the additions. With all, the pod need request nothing.") \
    ROW(RESOURCES, resources, "resources", &resources, \
        "A container must request one. Default: every GPU resource.") \
    ROW(IMAGES, images, "images", SCHEMA_LIST_OF(&schema_name), \
        "Only containers with one of these images get the additions.")

/* Keys that stand at the top of a policy and in a tenant entry. Read them with scope_setting. The
 * code says whether a later value replaces an earlier one whole, or is laid over it by key. */
#define SETTING_TABLE(ROW) \
    ROW(HIDE_GPUS, true, "hideUnrequestedGPUs", &schema_bool, \
        "Sets NVIDIA_VISIBLE_DEVICES=void in containers that request no GPU.") \
    ROW(MAX_GPUS, true, "maxGPUsPerPod", &schema_count, "The most GPUs that one pod may request.") \
    ROW(LIMITS, false, "gpuLimits", SCHEMA_MAP_OF(&resource, &schema_count), \
        "The most that one pod or claim may request, by resource or device class.") \
    ROW(MAX_CLAIMS, true, "maxClaimsPerPod", &schema_count, "The most DRA claims of one pod.") \
    ROW(POOL, true, "gpuPool", &schema_pool, \
        "Node labels, each with the values to which GPU pods are confined.") \
    ROW(RUNTIME, true, "maxGPURuntime", &schema_duration, "The longest that a GPU pod may run.") \
    ROW(HELP, true, "helpText", (&(const struct schema){SCHEMA_TEXT, .max_length = HELP_TEXT_MAX}), \
        "Ends every refusal.")

#define HELP_TEXT_MAX 500

/* The lists that narrow a grant to some of a rule's violations, by their `item`. The id is the
 * rule's, and the code is what messages call an item. */
#define GRANT_LIST_TABLE(ROW) \
    ROW(HOST_PATH, "path", "hostPaths", SCHEMA_LIST_OF(&granted_path), \
        "Only these host paths. Default: any.") \
    ROW(CAPABILITIES, "capability", "capabilities", SCHEMA_LIST_OF(&schema_name), \
        "Only these capabilities. Default: any.") \
    ROW(HOST_NAMESPACES, "host namespace", "hostNamespaces", \
        SCHEMA_LIST_OF(SCHEMA_ONE_OF("network", "pid", "ipc")), \
        "Only these namespaces of the node. Default: any.") \
    ROW(HOST_PORTS, "port", "hostPorts", SCHEMA_LIST_OF(&schema_ports), \
        "Only these ports and ranges. Default: any.") \
    ROW(PRIORITY_CLASS, "priority class", "priorityClasses", SCHEMA_LIST_OF(&schema_name), \
        "priorityClass covers only these classes. Default: any.") \
    ROW(GPU_BYPASS, "variable", "variables", SCHEMA_LIST_OF(&schema_name), \
        "gpuBypass covers only these variables, and no mount or annotation. Default: anything.") \
    ROW(GPU_ENV_FROM, "source", "envFrom", SCHEMA_LIST_OF(&schema_name), \
        "gpuEnvFrom covers only the ConfigMaps and Secrets of these names. Default: any.")

#define RULE_NAME(id, file, name, ...) name,
#define RULE_ID(id, ...) RULE_##id,
#define ADDITION_ID(id, ...) ADDITION_##id,
#define MATCH_ID(id, ...) MATCH_##id,
#define SETTING_ID(id, ...) SETTING_##id,
enum rule_id { RULE_TABLE(RULE_ID) RULE_COUNT };
enum addition_id { ADDITION_TABLE(ADDITION_ID) ADDITION_COUNT };
enum match_id { MATCH_TABLE(MATCH_ID) MATCH_COUNT };
enum setting_id { SETTING_TABLE(SETTING_ID) SETTING_COUNT };
/* clang-format on */

enum mode { MODE_IGNORE, MODE_AUDIT, MODE_WARN, MODE_ENFORCE };

/* By mode, ending with NULL. */
extern const char *const mode_names[];

/* By rule, then "baseline", then NULL. */
extern const char *const rule_names[];

extern const char *const addition_keys[ADDITION_COUNT];
extern const char *const match_keys[MATCH_COUNT];
extern const char *const setting_keys[SETTING_COUNT];
extern const bool setting_is_whole[SETTING_COUNT];

/* By rule; NULL where no list narrows it. */
extern const char *const grant_list_keys[RULE_COUNT];
extern const char *const grant_list_nouns[RULE_COUNT];

typedef uint32_t rule_set;
#define RULE_BIT(id) ((rule_set)1 << (id))
_Static_assert(RULE_COUNT <= 32 && SETTING_COUNT <= 32, "each has a bit of a uint32_t");

enum mode mode_named(const char *name);
enum mode rule_default_mode(enum rule_id rule);

/* The rules that a rule's name, "baseline" or "*" stands for. */
rule_set rule_set_named(const char *name);
struct list rule_set_names(rule_set rules);
