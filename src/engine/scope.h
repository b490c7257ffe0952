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
    bool may_be_unhidden; /* its mutator may have been a replica that did not hide */
};

/* Makes `user` the requester, in the groups that Kubernetes gives a user of that name. */
void facts_set_user(struct facts *facts, const char *user);

struct scope {
    const struct policy *policy;
    const struct facts *facts;
    bool needs_labels;

    const uint8_t *memberships;
    struct settings settings; /* by the tenant entries that are sure to apply */
    rule_set unsure_modes;
    uint32_t unsure_settings;
};

/* `facts` must outlive the scope. */
struct scope scope_of(const struct policy *policy, const struct facts *facts);

static inline enum membership scope_membership(const struct scope *scope,
                                               const struct namespaces *set)
{
    return scope->memberships[set->number];
}

bool scope_is_in(struct scope *scope, const struct namespaces *set);
enum mode scope_mode(struct scope *scope, enum rule_id rule);

/* NULL if the key is set nowhere. */
json_t *scope_setting(struct scope *scope, enum setting_id id);
bool scope_is_on(struct scope *scope, enum setting_id id);

/* False if the key is surely set nowhere. Never needs the labels. */
bool scope_may_set(const struct scope *scope, enum setting_id id);

/* The rules whose mode is, or may be, `least` or stricter. Ask scope_mode about what they find. */
rule_set scope_rules(const struct scope *scope, enum mode least);
