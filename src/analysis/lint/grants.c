#include "analysis/lint/grants.h"

#include "engine/grants.h"

/* The last entry to leave the rule unenforced, for the whole policy or for a tenant. */
static const struct node *find_relaxation(struct lint *lint, const struct grant *grant,
                                          enum rule_id rule)
{
    const struct node *last = lint_mode_origin(lint, rule);
    if (lint->policy->settings.modes[rule] == MODE_ENFORCE)
        LIST_EACH (const struct tenant, tenant, &lint->policy->tenants)
            if ((tenant->sets_modes & RULE_BIT(rule)) &&
                tenant->settings.modes[rule] != MODE_ENFORCE &&
                lint_may_share(lint, grant->namespaces, tenant->namespaces))
                last = tenant->origin;
    return last;
}

static void lint_narrowing(struct lint *lint, const struct grant *grant, enum rule_id rule)
{
    const char *key = grant_list_keys[rule];
    if (!(grant->allowed & RULE_BIT(rule)))
        lint_report(lint, "no-effect", grant->origin,
                    text_format("grant \"%s\" lists %s but does not allow %s", grant->name, key,
                                rule_names[rule]));
    else if (!(lint_set_facts(lint, grant->namespaces)->enforced & RULE_BIT(rule)))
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
}
