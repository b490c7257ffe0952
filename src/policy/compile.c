#include "policy/compile.h"

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"
#include "policy/additions.h"
#include "policy/merge.h"
#include "policy/schema.h"

struct expansion {
    const struct node *sets;
    struct map namespaces;
    struct map entered;
    struct map finished;
    struct error *error;
};

static bool expand(struct expansion *expansion, const struct list *entries, size_t depth)
{
    LIST_EACH (const struct node, entry, entries) {
        const char *name = entry->text + 1;
        if (entry->text[0] != '@') {
            set_add(&expansion->namespaces, entry->text);
            continue;
        }
        if (map_get(&expansion->finished, name))
            continue;
        if (!node_get(expansion->sets, name)) {
            struct list names = {0};
            if (expansion->sets)
                LIST_EACH (const struct pair, set, &expansion->sets->pairs.values)
                    list_add(&names, text_format("@%s", set->key->text));
            return node_error(entry, expansion->error, "unknown namespace set %s%s",
                              text_quote(entry->text),
                              names.count ? text_suggest(entry->text, &names)
                                          : "; is a preset missing before this file?");
        }
        if (!set_add(&expansion->entered, name))
            return node_error(entry, expansion->error, "namespace set %s holds itself",
                              text_quote(entry->text));
        if (depth == NESTING_MAX)
            return node_error(entry, expansion->error,
                              "namespace sets are nested deeper than the limit of %d", NESTING_MAX);
        if (!expand(expansion, node_items(expansion->sets, name), depth + 1))
            return false;
        set_add(&expansion->finished, name);
    }
    return true;
}

/* The map's `namespaces`, with each "@name" replaced by what it holds. */
static bool compile_namespaces(struct policy *policy, const struct node *map,
                               struct list *namespaces, struct error *error)
{
    struct expansion expansion = {node_get(policy->merged, "namespaceSets"), .error = error};
    if (!expand(&expansion, node_items(map, "namespaces"), 0))
        return false;
    LIST_EACH (const char, name, &expansion.finished.values)
        set_add(&policy->used_sets, name);
    *namespaces = expansion.namespaces.values;
    return true;
}

static bool check_sets(const struct policy *policy, struct error *error)
{
    struct expansion expansion = {node_get(policy->merged, "namespaceSets"), .error = error};
    LIST_EACH (const struct pair, set, node_pairs(policy->merged, "namespaceSets"))
        if (!expand(&expansion, &set->value->items, 0))
            return false;
    return true;
}

static struct filter compile_filter(const struct node *map, const char *key)
{
    return (struct filter){node_get(map, key) != NULL, node_texts(map, key)};
}

/* The top of a policy holds the same settings as a tenant. */
static struct tenant *compile_settings(const struct node *entry)
{
    struct tenant *tenant = ARENA_NEW(struct tenant);
    const struct node *max_gpus = node_get(entry, "maxGPUsPerPod");
    tenant->origin = entry;
    tenant->sets_max_gpus = max_gpus != NULL;
    tenant->settings.max_gpus = max_gpus ? json_integer_value(max_gpus->value) : NO_GPU_LIMIT;
    tenant->sets_hide_gpus = node_get(entry, "hideUnrequestedGPUs") != NULL;
    tenant->settings.hide_gpus = node_true(entry, "hideUnrequestedGPUs");
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        const struct node *mode = policy_rule_entry(node_get(entry, "rules"), rule_names[rule]);
        if (mode) {
            tenant->sets_modes |= RULE_BIT(rule);
            tenant->settings.modes[rule] = mode_named(mode->text);
        }
    }
    return tenant;
}

static bool compile_tenant(struct policy *policy, const struct node *entry, struct error *error)
{
    struct tenant *tenant = compile_settings(entry);
    list_add(&policy->tenants, tenant);
    return compile_namespaces(policy, entry, &tenant->namespaces, error);
}

static bool compile_profile(struct policy *policy, const struct node *entry, struct error *error)
{
    const struct node *match = node_get(entry, "match");
    struct profile *profile = ARENA_NEW(struct profile);
    *profile = (struct profile){
        .name = node_text(entry, "name"),
        .origin = entry,
        .namespaces.given = node_get(match, "namespaces") != NULL,
        .labels = node_pairs(match, "labels"),
        .node_labels = node_pairs(match, "nodeLabels"),
        .resources = compile_filter(match, "resources"),
        .all_containers = text_is(node_text(match, "containers"), "all"),
    };
    list_add(&policy->profiles, profile);
    return compile_namespaces(policy, match, &profile->namespaces.patterns, error) &&
           additions_compile(profile, node_get(entry, "add"), error);
}

static bool compile_grant(struct policy *policy, const struct node *entry, struct error *error)
{
    struct grant *grant = ARENA_NEW(struct grant);
    *grant = (struct grant){
        .name = node_get(entry, "name") ? node_text(entry, "name")
                                        : text_format("#%zu", policy->grants.count + 1),
        .origin = entry,
        .accounts = node_texts(entry, "serviceAccounts"),
        .narrows_paths = node_get(entry, "hostPaths") != NULL,
        .capabilities = compile_filter(entry, "capabilities"),
        .images = compile_filter(entry, "images"),
        .last_day = node_text(entry, "expires"),
    };
    if (*grant->last_day)
        day_end(grant->last_day, &grant->expiry);
    LIST_EACH (const struct node, name, node_items(entry, "allow"))
        grant->allowed |= rule_set_named(name->text);
    LIST_EACH (const struct node, item, node_items(entry, "hostPaths")) {
        struct granted_path *path = ARENA_NEW(struct granted_path);
        *path =
            (struct granted_path){path_clean(node_text(item, "path")), node_true(item, "readOnly")};
        list_add(&grant->paths, path);
    }
    list_add(&policy->grants, grant);
    return compile_namespaces(policy, entry, &grant->namespaces, error);
}

/* With a chain of renames, or a profile that makes another match, a second mutation would find
 * more to do. */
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

static bool check_selectors(const struct policy *policy, struct error *error)
{
    struct map matchers = {0};
    LIST_EACH (const struct profile, profile, &policy->profiles)
        LIST_EACH (const struct pair, label, profile->node_labels)
            list_add(map_list(&matchers, label->key->text), profile);
    LIST_EACH (const struct profile, profile, &policy->profiles) {
        const struct node *add = node_get(profile->origin, "add");
        LIST_EACH (const struct pair, label, node_pairs(add, "nodeSelector"))
            LIST_EACH (const struct profile, other, map_list(&matchers, label->key->text))
                if (other != profile)
                    return node_error(label->key, error,
                                      "profile \"%s\" adds the nodeSelector key \"%s\", which "
                                      "profile \"%s\" (%s) matches on",
                                      profile->name, label->key->text, other->name,
                                      node_place(other->origin));
    }
    return true;
}

bool policy_compile(struct policy *policy, struct error *error)
{
    const struct node *exempt = node_get(policy->merged, "exempt");
    policy->gpu_resources = node_texts(policy->merged, "gpuResources");
    policy->exempt_users = node_texts(exempt, "users");
    policy->exempt_groups = node_texts(exempt, "groups");
    policy->settings = compile_settings(policy->merged)->settings;
    if (!check_sets(policy, error) ||
        !compile_namespaces(policy, exempt, &policy->exempt_namespaces, error))
        return false;
    LIST_EACH (const struct node, entry, node_items(policy->merged, "profiles"))
        if (!compile_profile(policy, entry, error))
            return false;
    LIST_EACH (const struct node, entry, node_items(policy->merged, "tenants"))
        if (!compile_tenant(policy, entry, error))
            return false;
    LIST_EACH (const struct node, entry, node_items(policy->merged, "grants"))
        if (!compile_grant(policy, entry, error))
            return false;
    return compile_renames(policy, error) && check_selectors(policy, error);
}
