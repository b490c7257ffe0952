#include "policy/compile.h"

#include <gnutls/crypto.h>

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"
#include "k8s/selector.h"
#include "policy/merge.h"
#include "policy/schema.h"
#include "policy/workloads.h"

static struct filter compile_filter(const struct node *map, const char *key)
{
    return (struct filter){node_get(map, key) != NULL, node_texts(map, key)};
}

static json_t *shared_json(const struct node *node)
{
    struct error unused; /* what fits the schema holds no number that JSON cannot */
    return node ? json_share(node_to_json(node, &unused)) : NULL;
}

static json_t *compile_setting(const struct node *node, enum setting_id id)
{
    if (node->is_none || setting_is_whole[id])
        return node->is_none ? json_null() : shared_json(node);
    json_t *map = json_object();
    LIST_EACH (const struct pair, pair, &node->pairs.values)
        json_object_set(map, pair->key->text,
                        pair->value->is_none ? json_null() : shared_json(pair->value));
    return json_share(map);
}

static void compile_modes(const struct policy *policy, const struct node *rules,
                          struct tenant *tenant)
{
    for (enum rule_id rule = 0; rules && rule < RULE_COUNT; rule++) {
        bool only_raises = false;
        const struct node *entry = policy_rule_entry(rules, rule, &only_raises);
        if (!entry)
            continue;
        bool is_on_trial = policy->is_trial && mode_named(entry->text) == MODE_ENFORCE;
        tenant->sets_modes |= RULE_BIT(rule);
        tenant->only_raises |= only_raises ? RULE_BIT(rule) : 0;
        tenant->settings.on_trial |= is_on_trial ? RULE_BIT(rule) : 0;
        tenant->settings.modes[rule] = is_on_trial ? MODE_WARN : mode_named(entry->text);
    }
}

/* The top of a policy holds the same settings as a tenant. */
static struct tenant *compile_settings(struct policy *policy, const struct node *entry)
{
    struct tenant *tenant = ARENA_NEW(struct tenant);
    tenant->origin = entry;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const struct node *value = node_get(entry, setting_keys[id]);
        if (!value)
            continue;
        tenant->sets_settings |= SETTING_BIT(id);
        tenant->settings.values[id] = value;
        tenant->settings.json[id] = compile_setting(value, id);
    }
    MEMBER_EACH (key, required, tenant->settings.json[SETTING_LABELS])
        policy->uses_labels |= member(required, "fromNamespaceLabel") &&
                               !text_is(member_text(required, "fromNamespaceLabel"), NAME_LABEL);
    compile_modes(policy, node_get(entry, "rules"), tenant);
    return tenant;
}

static const char *name_of(const struct node *entry, const struct list *earlier)
{
    return node_get(entry, "name") ? node_text(entry, "name")
                                   : text_format("#%zu", earlier->count + 1);
}

static bool compile_tenant(struct policy *policy, const struct node *entry, struct error *error)
{
    struct tenant *tenant = compile_settings(policy, entry);
    tenant->name = name_of(entry, &policy->tenants);
    tenant->pods = shared_json(node_get(entry, "pods"));
    tenant->last_day = node_text(entry, "expires");
    if (*tenant->last_day)
        day_end(tenant->last_day, &tenant->expiry);
    list_add(&policy->tenants, tenant);
    tenant->namespaces = namespaces_compile(&policy->sets, entry, error);
    return tenant->namespaces != NULL;
}

static bool compile_profile(struct policy *policy, const struct node *entry, struct error *error)
{
    const struct node *match = node_get(entry, "match");
    const struct node *add = node_get(entry, "add");
    struct profile *profile = ARENA_NEW(struct profile);
    *profile = (struct profile){
        .name = node_text(entry, "name"),
        .origin = entry,
        .namespaces = namespaces_compile(&policy->sets, match, error),
        .account = node_text(add, addition_keys[ADDITION_ACCOUNT]),
    };
    for (enum match_id id = 0; id < MATCH_COUNT; id++)
        profile->match[id] = node_get(match, match_keys[id]);
    for (enum addition_id id = 0; id < ADDITION_COUNT; id++) {
        const struct node *value = node_get(add, addition_keys[id]);
        if (value && !json_is_false(value->value))
            profile->add[id] = shared_json(value);
        json_constants_add(&policy->additions, profile->add[id]);
    }
    list_add(&policy->profiles, profile);
    return profile->namespaces != NULL;
}

static const struct list *compile_items(const struct node *list)
{
    struct list *items = ARENA_NEW(struct list);
    LIST_EACH (const struct node, entry, &list->items) {
        struct granted_item *item = ARENA_NEW(struct granted_item);
        *item = (struct granted_item){entry->kind == NODE_MAP ? path_clean(node_text(entry, "path"))
                                                              : entry->text,
                                      node_true(entry, "readOnly")};
        list_add(items, item);
    }
    return items;
}

static bool compile_grant(struct policy *policy, const struct node *entry, struct error *error)
{
    struct grant *grant = ARENA_NEW(struct grant);
    *grant = (struct grant){
        .name = name_of(entry, &policy->grants),
        .origin = entry,
        .namespaces = namespaces_compile(&policy->sets, entry, error),
        .accounts = node_texts(entry, "serviceAccounts"),
        .images = compile_filter(entry, "images"),
        .containers = compile_filter(entry, "containers"),
        .last_day = node_text(entry, "expires"),
    };
    if (*grant->last_day)
        day_end(grant->last_day, &grant->expiry);
    LIST_EACH (const struct node, name, node_items(entry, "allow"))
        grant->allowed |= rule_set_named(name->text);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (grant_list_keys[rule] && node_get(entry, grant_list_keys[rule]))
            grant->items[rule] = compile_items(node_get(entry, grant_list_keys[rule]));
    list_add(&policy->grants, grant);
    return grant->namespaces &&
           namespaces_check_trust(grant->namespaces, node_get(entry, "namespaces"),
                                  text_format("grant \"%s\" holds", grant->name), error);
}

/* With a chain of renames, a second mutation would find more to do. */
static bool compile_renames(struct policy *policy, struct error *error)
{
    const struct list *renames = node_pairs(policy->merged, "renameResources");
    LIST_EACH (const struct pair, rename, renames)
        map_put(&policy->renames, rename->key->text, rename->value->text);
    LIST_EACH (const struct pair, rename, renames)
        if (map_get(&policy->renames, rename->value->text))
            return node_error(rename->value, error,
                              "%s is both a target and a source in renameResources",
                              text_quote(rename->value->text));
    return true;
}

static bool compile_each(struct policy *policy, const char *key, struct error *error,
                         bool (*compile)(struct policy *, const struct node *, struct error *))
{
    LIST_EACH (const struct node, entry, node_items(policy->merged, key))
        if (!compile(policy, entry, error))
            return false;
    return true;
}

static bool compile_merged(struct policy *policy, struct error *error)
{
    const struct node *exempt = node_get(policy->merged, "exempt");
    policy->gpu_resources = node_texts(policy->merged, "gpuResources");
    policy->gpu_classes = node_texts(policy->merged, "gpuDeviceClasses");
    policy->share_resources = node_texts(policy->merged, "gpuShareResources");
    policy->kai_schedulers = node_texts(policy->merged, "kaiSchedulers");
    policy->gpu_makers = node_texts(policy->merged, "gpuMakers");
    policy->gpu_annotations = shared_json(node_get(policy->merged, "gpuAnnotations"));
    policy->gpu_variables = shared_json(node_get(policy->merged, "gpuVariables"));
    LIST_EACH (const struct node, entry, node_items(policy->merged, "workloads"))
        list_add(&policy->kinds, workloads_compile(entry));
    policy->exempt_users = node_texts(exempt, "users");
    policy->exempt_groups = node_texts(exempt, "groups");
    policy->is_trial = node_true(policy->merged, "trial");
    policy->settings = compile_settings(policy, policy->merged)->settings;
    if (!namespaces_define(&policy->sets, node_get(policy->merged, "namespaceSets"), error))
        return false;
    policy->exempt_namespaces = namespaces_compile(&policy->sets, exempt, error);
    policy->uses_labels |= policy->sets.selectors.count > 0;
    return policy->exempt_namespaces &&
           namespaces_check_trust(policy->exempt_namespaces,
                                  list_at(node_items(exempt, "namespaces"), 0),
                                  "namespaces are exempt", error) &&
           compile_each(policy, "profiles", error, compile_profile) &&
           compile_each(policy, "tenants", error, compile_tenant) &&
           compile_each(policy, "grants", error, compile_grant) && compile_renames(policy, error);
}

/* `set` is NULL for an entry that holds everywhere. */
static void index_entry(struct entry_index *index, const struct list *entries, size_t at,
                        const struct namespaces *set)
{
    list_add(set ? &index->by_set[set->number] : &index->everywhere,
             (const void *)&entries->items[at]);
}

static void index_entries(struct policy *policy)
{
    size_t size = policy->sets.count * sizeof(struct list);
    policy->tenant_index.by_set = arena_alloc(size);
    policy->profile_index.by_set = arena_alloc(size);
    policy->grant_index.by_set = arena_alloc(size);
    LIST_EACH (const struct tenant, tenant, &policy->tenants)
        index_entry(&policy->tenant_index, &policy->tenants, tenant_at, tenant->namespaces);
    LIST_EACH (const struct profile, profile, &policy->profiles)
        index_entry(&policy->profile_index, &policy->profiles, profile_at,
                    profile->match[MATCH_NAMESPACES] ? profile->namespaces : NULL);
    LIST_EACH (const struct grant, grant, &policy->grants)
        index_entry(&policy->grant_index, &policy->grants, grant_at, grant->namespaces);
}

/* OpenSSL would load its providers for this, which costs memory and crashes if an allocation fails.
 * GnuTLS allocates nothing. */
static const char *digest_of(const struct node *merged, struct error *error)
{
    struct arena_mark mark = arena_mark();
    unsigned char sum[32];
    const char *text = json_dumps(node_to_json(merged, error), JSON_COMPACT | JSON_SORT_KEYS);
    gnutls_hash_fast(GNUTLS_DIG_SHA256, text, strlen(text), sum);
    arena_rewind(mark);
    struct buffer digest = {0};
    buffer_add(&digest, "sha256:");
    for (size_t i = 0; i < sizeof sum; i++)
        buffer_format(&digest, "%02x", sum[i]);
    return buffer_text(&digest);
}

struct policy *policy_compile(const struct list *documents, struct error *error)
{
    struct list checked = {0};
    LIST_EACH (const struct node, document, documents) {
        const struct node *applied = schema_apply(&policy_schema, document, "a policy", error);
        if (!applied)
            return NULL;
        list_add(&checked, applied);
    }
    struct policy *policy = ARENA_NEW(struct policy);
    policy->documents = checked;
    policy->merged = policy_merge(&checked, &policy->merge_notes, error);
    if (!policy->merged || !compile_merged(policy, error))
        return NULL;
    json_constants_sort(&policy->additions);
    index_entries(policy);
    policy->digest = digest_of(policy->merged, error);
    return policy;
}
