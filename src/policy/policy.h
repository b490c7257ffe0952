/* A loaded policy. It lives in the arena that loaded it and never changes, so threads share it.
 * Each `origin` is the entry as it was written, for its file and line. */
#ifndef GPUGATE_POLICY_POLICY_H
#define GPUGATE_POLICY_POLICY_H

#include <time.h>

#include "codec/node.h"
#include "k8s/pod.h"
#include "policy/rule_table.h"

#define GPU_RESOURCE "nvidia.com/gpu"
#define VISIBLE_DEVICES "NVIDIA_VISIBLE_DEVICES"
#define NO_GPU_LIMIT (-1)

/* An optional list of patterns: an absent one matches anything, an empty one nothing. */
struct filter {
    bool given;
    struct list patterns;
};

bool filter_matches(const struct filter *filter, const char *text);

/* A volume that a profile mounts: a host path, or shared memory. */
struct mount {
    const char *volume_name; /* preferred */
    const char *source_key;  /* "hostPath" or "emptyDir" */
    json_t *source;
    const char *mount_path; /* clean */
    bool read_only;
};

json_t *mount_to_volume(const struct mount *mount, const char *volume_name);
json_t *mount_to_volume_mount(const struct mount *mount, const char *volume_name);

struct profile {
    const char *name;
    const struct node *origin;

    struct filter namespaces;
    const struct list *labels;      /* struct pair */
    const struct list *node_labels; /* struct pair */
    struct filter resources;        /* absent: every GPU resource */
    bool all_containers;

    json_t *env;
    json_t *tolerations;
    json_t *node_selector;
    json_t *pull_secrets;
    const char *runtime_class; /* "" for none */
    const char *account;       /* "" for none */
    bool privileged;
    bool run_as_image_user;
    struct list mounts; /* struct mount */

    /* A pod of one container that holds all that the profile adds, for the rules to judge. */
    const struct pod *declared;
};

struct granted_path {
    const char *pattern; /* clean */
    bool read_only;
};

struct grant {
    const char *name;
    const struct node *origin;
    struct list namespaces;
    struct list accounts;
    rule_set allowed;
    bool narrows_paths;
    struct list paths; /* struct granted_path */
    struct filter capabilities;
    struct filter images;
    const char *last_day; /* "" if it never expires */
    time_t expiry;
};

bool grant_has_expired(const struct grant *grant, time_t now);

struct settings {
    enum mode modes[RULE_COUNT];
    int64_t max_gpus; /* or NO_GPU_LIMIT */
    bool hide_gpus;
};

struct tenant {
    const struct node *origin;
    struct list namespaces;
    struct settings settings;
    rule_set sets_modes;
    bool sets_max_gpus;
    bool sets_hide_gpus;
};

/* What merging saw and the merged policy no longer shows, for lint. */
struct oddities {
    struct list unmatched_drops;          /* struct node: `disabled` entries that dropped nothing */
    const struct node *relaxed_by_preset; /* a mode that a later preset overrode, or NULL */
};

struct policy {
    const struct node *merged; /* all files as one, itself a valid policy */
    const char *digest;        /* "sha256:..." of `merged`; comments and layout do not count */
    struct oddities oddities;
    struct map used_sets;

    struct list gpu_resources;
    struct list exempt_namespaces;
    struct list exempt_users;
    struct list exempt_groups;
    struct map renames; /* new name by old */
    struct settings settings;
    struct list tenants;
    struct list profiles;
    struct list grants;
};

/* A policy as it applies in one namespace at one time. */
struct scope {
    const struct policy *policy;
    const char *namespace;
    time_t now;
    struct settings settings;
};

struct scope policy_scope(const struct policy *policy, const char *namespace, time_t now);
void tenant_apply(const struct tenant *tenant, struct settings *settings);

bool policy_is_gpu(const struct policy *policy, const char *resource);
bool policy_requests_gpu(const struct policy *policy, const struct container *container);

/* What the container's `resource` is renamed to, or NULL. */
const char *policy_rename(const struct policy *policy, const struct container *container,
                          const char *resource);

/* Whether the container will request a GPU once its resources are renamed. */
bool policy_will_request_gpu(const struct policy *policy, const struct container *container);

#endif
