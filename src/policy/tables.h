/* Everything that a policy can name, each declared by one row. The loader, the JSON Schema and
 * merging follow from these rows. The engine is built from them too, so a row without its code,
 * or code without its row, does not build or is never run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

/* clang-format off */

/* Each RULE is followed by the rows that belong to it.
 *
 * RULE(id, file, name in a policy, default mode, group): the row `host_path` is the struct
 * rule_host_path in engine/rules/host_path.c.
 *
 * SETTING(id, rule, merging, key, schema, help): a key that stands at the top of a policy and in a
 * tenant entry. Read it with scope_setting. A later value replaces an earlier one WHOLE, or is laid
 * over it BY_KEY. `none` lifts a rule's setting.
 *
 * LIST(rule, noun, key, schema, help): a key that narrows a grant to some of the rule's violations,
 * by their `item`. */
#define RULE_ROWS(RULE, SETTING, LIST) \
    RULE(PRIVILEGED, privileged, "privileged", ENFORCE, ALONE) \
    RULE(HOST_NAMESPACES, host_namespaces, "hostNamespaces", IGNORE, BASELINE) \
        LIST(HOST_NAMESPACES, "host namespace", "hostNamespaces", \
            SCHEMA_LIST_OF(SCHEMA_ONE_OF("network", "pid", "ipc")), \
            "Only these namespaces of the node. Default: any.") \
    RULE(HOST_PATH, host_path, "hostPath", IGNORE, BASELINE) \
        LIST(HOST_PATH, "path", "hostPaths", SCHEMA_LIST_OF(&granted_path), \
            "Only these host paths. Default: any.") \
    RULE(HOST_PORTS, host_ports, "hostPorts", IGNORE, BASELINE) \
        LIST(HOST_PORTS, "port", "hostPorts", SCHEMA_LIST_OF(&schema_ports), \
            "Only these ports and ranges. Default: any.") \
    RULE(CAPABILITIES, capabilities, "capabilities", IGNORE, BASELINE) \
        LIST(CAPABILITIES, "capability", "capabilities", SCHEMA_LIST_OF(&schema_name), \
            "Only these capabilities. Default: any.") \
    RULE(HOST_PROBES, host_probes, "hostProbes", IGNORE, BASELINE) \
    RULE(APP_ARMOR, app_armor, "appArmor", IGNORE, BASELINE) \
    RULE(SE_LINUX, se_linux, "seLinux", IGNORE, BASELINE) \
    RULE(PROC_MOUNT, proc_mount, "procMount", IGNORE, BASELINE) \
    RULE(SECCOMP, seccomp, "seccomp", IGNORE, BASELINE) \
    RULE(SYSCTLS, sysctls, "sysctls", IGNORE, BASELINE) \
    RULE(HOST_PROCESS, host_process, "hostProcess", IGNORE, BASELINE) \
    RULE(VOLUME_TYPES, volume_types, "volumeTypes", IGNORE, RESTRICTED) \
    RULE(PRIVILEGE_ESCALATION, privilege_escalation, "privilegeEscalation", IGNORE, RESTRICTED) \
    RULE(RUN_AS_NON_ROOT, run_as_non_root, "runAsNonRoot", IGNORE, RESTRICTED) \
    RULE(SECCOMP_REQUIRED, seccomp_required, "seccompRequired", IGNORE, RESTRICTED) \
    RULE(DROP_CAPABILITIES, drop_capabilities, "dropCapabilities", IGNORE, RESTRICTED) \
    RULE(PRIORITY_CLASS, priority_class, "priorityClass", ENFORCE, ALONE) \
        SETTING(PRIORITY_CLASSES, PRIORITY_CLASS, WHOLE, "allowedPriorityClasses", \
            SCHEMA_LIST_OF(&schema_priority_class), "The only priority classes that a pod may name.") \
        LIST(PRIORITY_CLASS, "priority class", "priorityClasses", SCHEMA_LIST_OF(&schema_name), \
            "priorityClass covers only these classes. Default: any.") \
    RULE(IMAGE, image, "image", ENFORCE, ALONE) \
        SETTING(IMAGES, IMAGE, WHOLE, "allowedImages", SCHEMA_LIST_OF(&schema_image_pattern), \
            "The only images that a pod may run or mount.") \
    RULE(TOLERATION, toleration, "toleration", ENFORCE, ALONE) \
        SETTING(TOLERATIONS, TOLERATION, WHOLE, "allowedTolerations", \
            SCHEMA_LIST_OF(&schema_key_pattern), \
            "The only taints that a pod may tolerate, by key, besides Kubernetes' and profiles'.") \
        LIST(TOLERATION, "toleration", "tolerations", SCHEMA_LIST_OF(&schema_key_pattern), \
            "toleration covers only these keys, and no nodeName. Default: anything.") \
    RULE(LABEL, label, "label", ENFORCE, ALONE) \
        SETTING(LABELS, LABEL, BY_KEY, "requiredLabels", \
            SCHEMA_MAP_OF(&schema_qualified_name, SCHEMA_OR_NONE(&schema_required_label)), \
            "Labels that every pod must have. One with a fixed value is added.") \
    RULE(GPU_BYPASS, gpu_bypass, "gpuBypass", IGNORE, ALONE) \
        LIST(GPU_BYPASS, "variable", "variables", SCHEMA_LIST_OF(&schema_name), \
            "gpuBypass covers only these variables, and no mount or annotation. Default: anything.") \
    RULE(GPU_ENV_FROM, gpu_env_from, "gpuEnvFrom", IGNORE, ALONE) \
        LIST(GPU_ENV_FROM, "source", "envFrom", SCHEMA_LIST_OF(&schema_name), \
            "gpuEnvFrom covers only the ConfigMaps and Secrets of these names. Default: any.") \
    RULE(GPU_TOLERATION, gpu_toleration, "gpuToleration", IGNORE, ALONE) \
    RULE(GPU_LIMIT, gpu_limit, "gpuLimit", ENFORCE, ALONE) \
        SETTING(MAX_GPUS, GPU_LIMIT, WHOLE, "maxGPUsPerPod", &schema_count, \
            "The most GPUs that one pod may request.") \
        SETTING(LIMITS, GPU_LIMIT, BY_KEY, "gpuLimits", \
            SCHEMA_MAP_OF(&resource, SCHEMA_OR_NONE(&schema_count)), \
            "The most that one pod or claim may request, by resource or device class.") \
        SETTING(MAX_CLAIMS, GPU_LIMIT, WHOLE, "maxClaimsPerPod", &schema_count, \
            "The most DRA claims of one pod.") \
        SETTING(QUOTA, GPU_LIMIT, BY_KEY, "gpuQuota", \
            SCHEMA_MAP_OF(&schema_quota_name, &schema_count), \
            "A namespace's total, by resource or device class. Any other GPU is refused.") \
    RULE(GPU_RATIO, gpu_ratio, "gpuRatio", ENFORCE, ALONE) \
        SETTING(PER_GPU, GPU_RATIO, BY_KEY, "maxPerGPU", \
            SCHEMA_MAP_OF(&schema_pod_resource, SCHEMA_OR_NONE(&schema_quantity)), \
            "The most that a pod may request for each of its GPUs, such as cpu and memory.") \
    RULE(GPU_POOL, gpu_pool, "gpuPool", ENFORCE, ALONE) \
        SETTING(POOL, GPU_POOL, WHOLE, "gpuPool", &schema_pool, \
            "Node labels, each with the values to which GPU pods are confined.") \
    RULE(GPU_RUNTIME, gpu_runtime, "gpuRuntime", ENFORCE, ALONE) \
        SETTING(RUNTIME, GPU_RUNTIME, WHOLE, "maxGPURuntime", &schema_duration, \
            "The longest that a GPU pod may run.") \
    /* These belong to no rule. */ \
    SETTING(HIDE_GPUS, NONE, WHOLE, "hideUnrequestedGPUs", &schema_bool, \
        "Sets NVIDIA_VISIBLE_DEVICES=void in containers that request no GPU.") \
    SETTING(HELP, NONE, WHOLE, "helpText", \
        (&(const struct schema){SCHEMA_TEXT, .max_length = HELP_TEXT_MAX}), "Ends every refusal.")

#define HELP_TEXT_MAX 500 /* characters */

#define NO_ROW(...)
#define RULE_TABLE(ROW) RULE_ROWS(ROW, NO_ROW, NO_ROW)
#define SETTING_TABLE(ROW) RULE_ROWS(NO_ROW, ROW, NO_ROW)
#define GRANT_LIST_TABLE(ROW) RULE_ROWS(NO_ROW, NO_ROW, ROW)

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
        "Added to the containers' own. Needs a grant.") \
    ROW(RESTRICTED_DEFAULTS, restricted_defaults, "restrictedDefaults", &schema_bool, \
        "Fills in what restricted demands and the pod leaves unset, in every container.")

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

#define RULE_NAME(id, file, name, ...) name,
#define RULE_ID(id, ...) RULE_##id,
#define ADDITION_ID(id, ...) ADDITION_##id,
#define MATCH_ID(id, ...) MATCH_##id,
#define SETTING_ID(id, ...) SETTING_##id,
enum rule_id { RULE_TABLE(RULE_ID) RULE_COUNT, RULE_NONE = RULE_COUNT };
enum addition_id { ADDITION_TABLE(ADDITION_ID) ADDITION_COUNT };
enum match_id { MATCH_TABLE(MATCH_ID) MATCH_COUNT };
enum setting_id { SETTING_TABLE(SETTING_ID) SETTING_COUNT };
/* clang-format on */

enum mode { MODE_IGNORE, MODE_AUDIT, MODE_WARN, MODE_ENFORCE };

/* By mode, ending with NULL. */
extern const char *const mode_names[];

/* The group `restricted` also holds all of `baseline`. */
enum rule_group { GROUP_ALONE, GROUP_BASELINE, GROUP_RESTRICTED };
#define GROUP_NAMES "baseline", "restricted"

/* By rule, then the groups, then NULL. */
extern const char *const rule_names[];
extern const enum rule_group rule_groups[RULE_COUNT];

extern const char *const addition_keys[ADDITION_COUNT];
extern const char *const match_keys[MATCH_COUNT];
extern const char *const setting_keys[SETTING_COUNT];
extern const bool setting_is_whole[SETTING_COUNT];
extern const enum rule_id setting_rules[SETTING_COUNT];

/* By rule; NULL where no list narrows it. */
extern const char *const grant_list_keys[RULE_COUNT];
extern const char *const grant_list_nouns[RULE_COUNT];

typedef uint64_t rule_set;
typedef uint64_t setting_set;
#define RULE_BIT(id) ((rule_set)1 << (id))
#define SETTING_BIT(id) ((setting_set)1 << (id))
_Static_assert(RULE_COUNT < 64 && SETTING_COUNT < 64 && ADDITION_COUNT < 64, "a bit for each");

enum mode mode_named(const char *name);
enum mode rule_default_mode(enum rule_id rule);

/* The rules that a rule's name, a group's or "*" stands for. */
rule_set rule_set_named(const char *name);
struct list rule_set_names(rule_set rules);
