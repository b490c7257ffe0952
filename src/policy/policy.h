/* A loaded policy. It lives in the arena that loaded it and never changes, so threads share it.
 * Each `origin` is the entry as it was written, for its file and line. */
#pragma once

#include <time.h>

#include "k8s/pod.h"
#include "policy/namespaces.h"
#include "policy/tables.h"

/* An optional list of patterns: an absent one matches anything, an empty one nothing. */
struct filter {
    bool given;
    struct list patterns;
};

struct profile {
    const char *name;
    const struct node *origin;
    const struct node *match[MATCH_COUNT]; /* NULL for a key that is absent */
    const struct namespaces *namespaces;   /* empty if match.namespaces is absent */
    json_t *add[ADDITION_COUNT];           /* NULL for a key that is absent or false */
    const char *account;                   /* "" for none */

    /* What the additions really do: engine/sample.c applies them to a blank pod. */
    const struct pod *sample;
    struct list needs; /* struct violation: what a grant must cover, whatever the rules' modes */
};

/* An entry of a list that narrows a grant. */
struct granted_item {
    const char *pattern; /* clean, if it is a path */
    bool read_only;
};

struct grant {
    const char *name;
    const struct node *origin;
    const struct namespaces *namespaces;
    struct list accounts;
    rule_set allowed;
    const struct list *items[RULE_COUNT]; /* struct granted_item; NULL for any */
    struct filter images;
    struct filter containers;
    const char *last_day; /* "" if it never expires */
    time_t expiry;
};

bool grant_has_expired(const struct grant *grant, time_t now);

struct settings {
    enum mode modes[RULE_COUNT];
    rule_set on_trial;                        /* they warn, and but for a trial would be enforced */
    const struct node *values[SETTING_COUNT]; /* as last written; NULL for a key that is absent */
    json_t *json[SETTING_COUNT];              /* as they hold; NULL if lifted too */
};

struct tenant {
    const char *name; /* "#2" if it has none */
    const struct node *origin;
    const struct namespaces *namespaces;
    const json_t *pods;       /* a label selector, or NULL */
    struct settings settings; /* in its `json`, null stands for `none` */
    setting_set sets_settings;
    rule_set sets_modes;
    rule_set only_raises; /* of those: where an earlier, stricter mode stays */
    const char *last_day; /* "" if it never expires */
    time_t expiry;
};

bool tenant_has_expired(const struct tenant *tenant, time_t now);

/* Whatever its namespaces, pods and last day. */
void tenant_apply(const struct tenant *tenant, struct settings *settings);

/* The rules whose mode is `least` or stricter. */
rule_set rules_at_least(const struct settings *settings, enum mode least);

/* What merging saw and the merged policy no longer shows, for lint. */
struct merge_notes {
    struct list unmatched_drops;         /* struct node: `disabled` entries that dropped nothing */
    struct list ignored_combines;        /* struct node: entries of files that say `combine` */
    const struct node *undone_by_preset; /* a mode that a later preset overrode, or NULL */
};

/* Finds the entries of one list that are for a namespace, without a look at the others. */
struct entry_index {
    struct list *by_set;    /* by a set's number, pointers into the list's `items` */
    struct list everywhere; /* likewise */
};

/* The entries that are for one of `sets`, or for every namespace, in the policy's order. */
struct list entry_index_find(const struct entry_index *index, const struct list *sets);

struct policy {
    const struct node *merged; /* all files as one, itself a valid policy */
    const char *digest;        /* "sha256:..." of `merged`; comments and layout do not count */
    struct list documents;     /* struct node: each as it was checked, in order */
    struct map folders;        /* by file name, the --policy folder that it came from */
    struct list empty_folders; /* those that gave no file */
    struct merge_notes merge_notes;

    struct namespace_index sets;
    bool uses_labels; /* some set is a selector, or a pod's label comes from its namespace */
    bool is_trial;
    const struct namespaces *exempt_namespaces;
    struct list exempt_users;
    struct list exempt_groups;
    struct list kinds; /* struct kind, from `workloads` */
    struct list gpu_resources;
    struct list gpu_classes;
    struct list share_resources;
    struct list kai_schedulers;
    struct list gpu_makers;
    json_t *gpu_variables;
    json_t *gpu_annotations;
    struct map renames; /* new name by old */
    struct settings settings;
    struct list tenants;
    struct list profiles;
    struct list grants;
    struct entry_index tenant_index, profile_index, grant_index;
    const struct pod *blank;         /* a sample with nothing added */
    bool sends_to_kai;               /* some profile names one of kai_schedulers */
    struct json_constants additions; /* what profiles add, written once for all answers */

    /* Those that depend on nothing but the pod. A profile needs a grant for them in any mode. */
    rule_set power_rules;
};

/* Whether the namespace is exempt by its name. */
bool policy_exempts(const struct policy *policy, const char *namespace);
