#include "analysis/lint.h"
#include "base/arena.h"
#include "base/text.h"
#include "engine/gpu.h"
#include "engine/grants.h"
#include "k8s/selector.h"

/* Each of these alone can make a pod root on its node. */
static const enum rule_id powerful[] = {RULE_PRIVILEGED, RULE_HOST_NAMESPACES, RULE_HOST_PATH,
                                        RULE_CAPABILITIES, RULE_HOST_PROCESS};

static const char *shown(const struct list *texts)
{
    return text_escape(text_join(texts, ", "), 2000);
}

/* `known` has a place for each set, as many entries may share a large one. */
static const char *describe_set(const char **known, const struct namespaces *set)
{
    if (!known[set->number])
        known[set->number] = namespaces_describe(set);
    return known[set->number];
}

static void add_unenforced(struct list *routes, const struct settings *settings, rule_set among,
                           const char *where, const char *terms)
{
    struct list names = {0};
    for (size_t i = 0; i < sizeof powerful / sizeof *powerful; i++)
        if ((among & ~settings->on_trial & RULE_BIT(powerful[i])) &&
            settings->modes[powerful[i]] != MODE_ENFORCE)
            list_add(&names, rule_names[powerful[i]]);
    if (names.count)
        list_add(routes, text_format("any pod in %s may use %s%s (not enforced)", where,
                                     text_join(&names, ", "), terms));
}

static const char *describe_terms(const struct tenant *tenant)
{
    return text_format("%s%s%s%s", tenant->pods ? ", if labelled " : "",
                       tenant->pods ? selector_describe(tenant->pods) : "",
                       *tenant->last_day ? ", through " : "", tenant->last_day);
}

static const char *describe_items(const struct list *items)
{
    struct list texts = {0};
    LIST_EACH (const struct granted_item, item, items)
        list_add(&texts, text_format("%s%s", item->pattern, item->read_only ? " (read-only)" : ""));
    return texts.count ? shown(&texts) : "none";
}

static void add_lists(struct buffer *route, const struct grant *grant)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        if (!grant->items[rule] || !(grant->allowed & RULE_BIT(rule)))
            continue;
        buffer_format(route, "; %s only %s", grant_list_keys[rule],
                      describe_items(grant->items[rule]));
        if (rule == RULE_GPU_BYPASS &&
            grant_allows(grant, &(struct violation){rule, .item = VISIBLE_DEVICES}))
            buffer_add(route, ", which opens every GPU");
    }
}

static const char *describe_grant(const char **known, const struct grant *grant)
{
    struct list allowed = node_texts(grant->origin, "allow");
    struct buffer route = {0};
    buffer_format(&route, "whoever creates pods in %s, as service account %s, may use %s",
                  describe_set(known, grant->namespaces), shown(&grant->accounts), shown(&allowed));
    if (grant->images.given)
        buffer_format(&route, ", with images %s", shown(&grant->images.patterns));
    if (grant->containers.given)
        buffer_format(&route, ", in containers that they name %s",
                      shown(&grant->containers.patterns));
    if (*grant->last_day)
        buffer_format(&route, ", through %s", grant->last_day);
    add_lists(&route, grant);
    buffer_format(&route, " (grant \"%s\"", grant->name);
    if (*node_text(grant->origin, "owner"))
        buffer_format(&route, ", owned by %s",
                      text_escape(node_text(grant->origin, "owner"), TEXT_SHOWN_MAX));
    if (*node_text(grant->origin, "reason"))
        buffer_format(&route, ": %s",
                      text_escape(node_text(grant->origin, "reason"), TEXT_SHOWN_MAX));
    buffer_add(&route, ")");
    return buffer_text(&route);
}

struct list policy_privilege_routes(const struct policy *policy, time_t now)
{
    struct list routes = {0};
    const char **known = (const char **)arena_alloc(policy->sets.count * sizeof *known);
    if (policy->exempt_namespaces->has_members)
        list_add(&routes, text_format("any pod in %s (exempt)",
                                      namespaces_describe(policy->exempt_namespaces)));
    if (policy->exempt_users.count)
        list_add(&routes, text_format("user %s, anywhere (exempt)", shown(&policy->exempt_users)));
    if (policy->exempt_groups.count)
        list_add(&routes,
                 text_format("members of %s, anywhere (exempt)", shown(&policy->exempt_groups)));

    if (policy->is_trial)
        list_add(&routes, text_format("any pod anywhere, as the policy is on trial (%s); the rest "
                                      "is as it will be afterwards",
                                      node_place(node_get(policy->merged, "trial"))));
    add_unenforced(&routes, &policy->settings, rule_set_named("*"),
                   policy->tenants.count ? "any namespace that no tenant entry tightens"
                                         : "any namespace",
                   "");
    LIST_EACH (const struct tenant, tenant, &policy->tenants)
        if (tenant->sets_modes && tenant->namespaces->has_members &&
            !tenant_has_expired(tenant, now))
            add_unenforced(&routes, &tenant->settings, tenant->sets_modes & ~tenant->only_raises,
                           describe_set(known, tenant->namespaces), describe_terms(tenant));

    LIST_EACH (const struct grant, grant, &policy->grants)
        if (!grant_has_expired(grant, now) && grant->allowed && grant->namespaces->has_members &&
            grant->accounts.count)
            list_add(&routes, describe_grant(known, grant));
    LIST_EACH (const struct profile, profile, &policy->profiles)
        if (*profile->account && profile->namespaces->has_members)
            list_add(&routes, text_format("pods in %s are given service account %s unasked "
                                          "(profile \"%s\")",
                                          describe_set(known, profile->namespaces),
                                          profile->account, profile->name));
    return routes;
}
