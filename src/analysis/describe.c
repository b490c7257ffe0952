#include "analysis/describe.h"

#include "base/glob.h"
#include "base/text.h"
#include "policy/merge.h"

/* Where a value was written. */
struct source {
    const struct node *node;
    const struct tenant *tenant; /* NULL at the top of the policy */
};

static json_t *json_of(const struct node *node)
{
    struct error unused; /* what fits the schema holds no number that JSON cannot */
    return node_to_json(node, &unused);
}

static const char *source_text(struct source source)
{
    const char *place = source.node->line ? node_place(source.node) : source.node->file;
    return source.tenant ? text_format("%s, tenant entry %s", place, source.tenant->name) : place;
}

static json_t *with_source(json_t *object, struct source source)
{
    member_set_text(object, "source", source_text(source));
    if (source.tenant && *source.tenant->last_day)
        member_set_text(object, "expires", source.tenant->last_day);
    return object;
}

/* The entry as it was written. */
static json_t *describe_entry(const struct node *origin, const char *name)
{
    json_t *entry = json_pack("{ss}", "name", name);
    json_object_update(entry, json_of(origin));
    return with_source(entry, (struct source){origin});
}

static void lay_keys(json_t *keys, struct source source)
{
    if (source.node->is_none)
        json_object_clear(keys);
    LIST_EACH (const struct pair, pair, &source.node->pairs.values) {
        json_t *value = pair->value->is_none ? json_null() : json_of(pair->value);
        json_object_set_new(keys, pair->key->text,
                            with_source(json_pack("{so}", "value", value),
                                        (struct source){pair->key, source.tenant}));
    }
}

static bool is_in_force(struct scope *scope, enum setting_id id)
{
    if (id == SETTING_QUOTA)
        return scope_quota(scope) != NULL;
    if (setting_rules[id] == RULE_NONE)
        return id == SETTING_HELP || !scope->policy->is_trial;
    return scope_mode(scope, setting_rules[id]) == MODE_ENFORCE;
}

static json_t *describe_setting(struct scope *scope, enum setting_id id)
{
    struct source last = {scope->policy->settings.values[id]};
    json_t *keys = json_object(), *value = scope_setting(scope, id);
    if (last.node)
        lay_keys(keys, last);
    LIST_EACH (const struct tenant, tenant, &scope->tenants)
        if (tenant->settings.values[id]) {
            last = (struct source){tenant->settings.values[id], tenant};
            lay_keys(keys, last);
        }
    if (!last.node)
        return NULL;
    json_t *setting = with_source(json_pack("{sO?}", "value", value), last);
    json_object_set_new(setting, "enforced", json_boolean(is_in_force(scope, id)));
    if (!setting_is_whole[id] && json_object_size(keys))
        json_object_set_new(setting, "keys", keys);
    return setting;
}

static int strictness(const struct settings *settings, enum rule_id rule)
{
    return (int)settings->modes[rule] + ((settings->on_trial & RULE_BIT(rule)) != 0);
}

static json_t *describe_rule(struct scope *scope, enum rule_id rule)
{
    const struct policy *policy = scope->policy;
    struct source last = {node_get(node_get(policy->merged, "rules"), rule_names[rule])};
    int before = strictness(&policy->settings, rule);
    LIST_EACH (const struct tenant, tenant, &scope->tenants) {
        bool only_raises = false;
        const struct node *mode =
            policy_rule_entry(node_get(tenant->origin, "rules"), rule, &only_raises);
        if (!mode || (only_raises && strictness(&tenant->settings, rule) <= before))
            continue;
        last = (struct source){mode, tenant};
        before = strictness(&tenant->settings, rule);
    }
    json_t *described = json_pack("{ss}", "mode", mode_names[scope_mode(scope, rule)]);
    if (scope->settings.on_trial & RULE_BIT(rule))
        json_object_set_new(described, "onTrial", json_true());
    return with_source(described, last);
}

/* A pod's author chooses its labels, so these are shown beside the rest and not laid over it. */
static void add_pod_entries(json_t *entries, struct scope *scope)
{
    LIST_EACH (const struct tenant, tenant, &scope->candidates)
        if (tenant->pods && !tenant_has_expired(tenant, scope->facts->now) &&
            scope_is_in(scope, tenant->namespaces))
            json_array_append_new(entries, describe_entry(tenant->origin, tenant->name));
}

static void add_profiles(json_t *entries, struct scope *scope)
{
    struct list profiles = scope_profiles(scope);
    LIST_EACH (const struct profile, profile, &profiles)
        if (!profile->match[MATCH_NAMESPACES] || scope_is_in(scope, profile->namespaces))
            json_array_append_new(entries, describe_entry(profile->origin, profile->name));
}

static void add_grants(json_t *entries, struct scope *scope)
{
    struct list grants = scope_grants(scope);
    LIST_EACH (const struct grant, grant, &grants)
        if (!grant_has_expired(grant, scope->facts->now) && scope_is_in(scope, grant->namespaces))
            json_array_append_new(entries, describe_entry(grant->origin, grant->name));
}

static void add_requesters(json_t *entries, const struct node *exempt, const char *key,
                           const char *noun)
{
    LIST_EACH (const struct node, name, node_items(exempt, key))
        json_array_append_new(
            entries, with_source(json_pack("{ss}", noun, name->text), (struct source){name}));
}

static void add_all(json_t *document, struct scope *scope)
{
    const struct node *exempt = node_get(scope->policy->merged, "exempt");
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        json_t *setting = describe_setting(scope, id);
        if (setting)
            json_object_set_new(member(document, "settings"), setting_keys[id], setting);
    }
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        json_object_set_new(member(document, "rules"), rule_names[rule],
                            describe_rule(scope, rule));
    add_pod_entries(member(document, "podEntries"), scope);
    add_profiles(member(document, "profiles"), scope);
    add_grants(member(document, "grants"), scope);
    add_requesters(member(document, "exemptRequesters"), exempt, "users", "user");
    add_requesters(member(document, "exemptRequesters"), exempt, "groups", "group");
}

/* The name, pattern or selector by which the set holds the namespace. It must hold it. */
static const struct node *find_member(const struct scope *scope, const struct namespaces *set)
{
    LIST_EACH (const struct node, entry, &set->origin->items)
        if (entry->text[0] != '@' && glob_match(entry->text, scope->facts->namespace))
            return entry;
    LIST_EACH (const struct namespaces, inner, &set->sets)
        if (scope_membership(scope, inner) == INSIDE)
            return find_member(scope, inner);
    return set->origin;
}

json_t *namespace_describe(const struct policy *policy, const struct facts *facts)
{
    struct scope scope = scope_of(policy, facts);
    json_t *document = json_pack("{sssO?snsns{}s{}s[]s[]s[]s[]}", "namespace", facts->namespace,
                                 "labels", facts->labels, "exempt", "trial", "settings", "rules",
                                 "podEntries", "profiles", "grants", "exemptRequesters");
    if (policy->is_trial)
        json_object_set_new(
            document, "trial",
            with_source(json_object(), (struct source){node_get(policy->merged, "trial")}));
    if (scope_is_in(&scope, policy->exempt_namespaces))
        json_object_set_new(document, "exempt",
                            with_source(json_object(), (struct source){find_member(
                                                           &scope, policy->exempt_namespaces)}));
    else
        add_all(document, &scope);
    return scope.needs_labels ? NULL : document;
}
