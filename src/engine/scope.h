/* A policy as it applies in one namespace at one time.
 *
 * The namespace's labels may be unknown. Whatever then depends on them sets `needs_labels`, and
 * the answer is void. Ask for a setting or a set only once it matters, so that a pod which does not
 * depend on labels never waits for them. */
#pragma once

#include "policy/policy.h"

/* All that the engine knows beyond the object. */
struct facts {
    const char *namespace;
    const json_t *labels; /* the namespace's; NULL if unknown */
    const char *user;
    struct list groups;
    time_t now;
    bool is_dry_run;
    bool may_be_unhidden; /* its mutator may have been a replica that did not hide */
};

/* Makes `user` the requester, in the groups that Kubernetes gives a user of that name. */
void facts_set_user(struct facts *facts, const char *user);

struct scope {
    const struct policy *policy;
    const struct facts *facts;
    bool needs_labels;

    const uint8_t *memberships;
    struct list sets;       /* struct namespaces: those that the namespace is in, or may be */
    struct list candidates; /* struct tenant: the entries for those */

    struct list tenants;      /* of those, the ones that are sure to apply, in order */
    struct settings settings; /* by them */
    rule_set at_least[MODE_ENFORCE + 1];
    rule_set unsure_modes;
    setting_set unsure_settings;
};

/* For the namespace as a whole, without the entries that have `pods`. `facts` must outlive it. */
struct scope scope_of(const struct policy *policy, const struct facts *facts);

/* Makes it the scope of this pod. Call it again when the pod's labels change. */
void scope_take_pod(struct scope *scope, const struct pod *pod);

/* The struct profile, or struct grant, that are or may be for this namespace, in order. */
struct list scope_profiles(const struct scope *scope);
struct list scope_grants(const struct scope *scope);

static inline enum membership scope_membership(const struct scope *scope,
                                               const struct namespaces *set)
{
    return scope->memberships[set->number];
}

bool scope_is_in(struct scope *scope, const struct namespaces *set);
enum mode scope_mode(struct scope *scope, enum rule_id rule);

/* Whether the rule is enforced, or would be but for a trial. */
bool scope_would_enforce(struct scope *scope, enum rule_id rule);

/* NULL if the key is set nowhere, or lifted. */
json_t *scope_setting(struct scope *scope, enum setting_id id);
bool scope_is_on(struct scope *scope, enum setting_id id);

/* The gpuQuota that the namespace's ResourceQuota is to hold. NULL if there is none, in a trial, or
 * if the namespace is exempt. No mode or grant lifts it. */
json_t *scope_quota(struct scope *scope);

/* False if the key is surely set nowhere. Never needs the labels. */
bool scope_may_set(const struct scope *scope, enum setting_id id);

/* The rules whose mode is, or may be, `least` or stricter. Ask scope_mode about what they find. */
rule_set scope_rules(const struct scope *scope, enum mode least);

/* Likewise, for scope_would_enforce. */
rule_set scope_rules_to_enforce(const struct scope *scope);
