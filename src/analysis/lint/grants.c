#include "analysis/lint/grants.h"

#include "analysis/lint/stand_ins.h"
#include "analysis/root_grant.h"
#include "engine/grants.h"

static const struct tenant *last_to_relax(struct lint *lint, const struct list *tenants,
                                          const struct grant *grant, enum rule_id rule)
{
    const struct tenant *last = NULL;
    LIST_EACH (const struct tenant, tenant, tenants)
        if (tenant->sets_modes & ~lint_enforced(&tenant->settings) & RULE_BIT(rule) &&
            lint_may_share(lint, grant->namespaces, tenant->namespaces))
            last = tenant;
    return last;
}

/* An entry that leaves the rule unenforced, for the whole policy or for a tenant. */
static const struct node *find_relaxation(struct lint *lint, const struct grant *grant,
                                          enum rule_id rule)
{
    const struct tenant *tenant = NULL;
    if (lint_enforced(&lint->policy->settings) & RULE_BIT(rule)) {
        struct scope near = lint_scope(lint, lint_first_stand_in(grant->namespaces));
        tenant = last_to_relax(lint, &near.tenants, grant, rule);
        tenant = tenant ? tenant : last_to_relax(lint, &lint->relaxing, grant, rule);
    }
    return tenant ? tenant->origin : lint_mode_origin(lint, rule);
}

static void lint_narrowing(struct lint *lint, const struct grant *grant, enum rule_id rule)
{
    const char *key = grant_list_keys[rule];
    if (!(grant->allowed & RULE_BIT(rule)))
        lint_report(lint, "no-effect", grant->origin,
                    text_format("grant \"%s\" lists %s but does not allow %s", grant->name, key,
                                rule_names[rule]));
    else if (!(lint_enforced_in(lint, grant->namespaces) & RULE_BIT(rule)))
        lint_report_unless_preset(
            lint, "narrowing-not-enforced",
            lint_later(lint, grant->origin, find_relaxation(lint, grant, rule)),
            text_format("grant \"%s\" lists %s, but %s is not enforced there, so pods may use "
                        "others too",
                        grant->name, key, rule_names[rule]));
}

static void lint_width(struct lint *lint, const struct grant *grant)
{
    const struct list *sources = grant->items[RULE_GPU_ENV_FROM];
    if (sources && sources->count && (grant->allowed & RULE_BIT(RULE_GPU_ENV_FROM)))
        lint_report_unless_preset(
            lint, "grant-still-wide", grant->origin,
            text_format(
                "grant \"%s\" lists envFrom, but a tenant who can create or edit a ConfigMap or "
                "Secret of that name can choose any GPU of the node with it",
                grant->name));
    if ((grant->items[RULE_HOST_NAMESPACES] || grant->items[RULE_HOST_PORTS]) &&
        grant_allows(grant, &(struct violation){RULE_HOST_NAMESPACES, .item = "network"}))
        lint_report(
            lint, "grant-still-wide", grant->origin,
            text_format(
                "grant \"%s\" allows the host network, which reaches every port of the node, "
                "whatever hostPorts lists",
                grant->name));
    if (grant->containers.given && grant->containers.patterns.count == 0)
        lint_report(
            lint, "no-effect", grant->origin,
            text_format("grant \"%s\" lists no containers, so it covers nothing", grant->name));
}

/* One that allows privileged says what it is. */
static void lint_root(struct lint *lint, const struct grant *grant)
{
    struct grant paths = *grant;
    paths.allowed &= RULE_BIT(RULE_HOST_PATH);
    const char *route = grant_route_to_root(&paths);
    LIST_EACH (const struct node, name, node_items(grant->origin, "allow"))
        if (text_is(name->text, "restricted")) {
            lint_report(lint, "restricted-granted", name,
                        text_format("grant \"%s\" allows restricted, which holds all of baseline, "
                                    "such as hostPath; name the rules that it needs",
                                    grant->name));
            return;
        }
    if (route && !(grant->allowed & RULE_BIT(RULE_PRIVILEGED)))
        lint_report(lint, "root-path", grant->origin,
                    text_format("grant \"%s\" covers %s, which makes a pod root on its node; list "
                                "only the hostPaths that it needs",
                                grant->name, route));
}

void lint_grant(struct lint *lint, const struct grant *grant)
{
    if (grant_has_expired(grant, lint->now)) {
        lint_report(lint, "expired-grant", grant->origin,
                    text_format("grant \"%s\" expired after %s", grant->name, grant->last_day));
        return;
    }
    lint_wildcards(lint, grant->origin, text_format("grant \"%s\" holds in", grant->name),
                   grant->namespaces);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (grant->items[rule])
            lint_narrowing(lint, grant, rule);
    lint_width(lint, grant);
    lint_root(lint, grant);
    lint_images(lint, text_format("grant \"%s\" has", grant->name),
                node_get(grant->origin, "images"), true);
}
