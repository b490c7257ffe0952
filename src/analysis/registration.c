#include "analysis/registration.h"

#include "base/file.h"
#include "base/glob.h"
#include "codec/json.h"
#include "engine/gpu.h"

static struct list texts_in(const json_t *map, const char *key)
{
    struct list texts = {0};
    JSON_EACH (item, member(map, key))
        if (json_is_string(item))
            list_add(&texts, json_string_value(item));
    return texts;
}

/* A pattern that matches another's text, stars and all, matches all that the other does. */
static bool covers(struct list wide, struct list narrow, const char *fault, struct error *error)
{
    LIST_EACH (const char, pattern, &narrow)
        if (!glob_match_any(&wide, pattern))
            return error_set(error, "%s %s", fault, text_quote(pattern));
    return true;
}

static bool may_hold(const struct namespaces *set, const char *namespace)
{
    struct list names = namespaces_names(set);
    return glob_match_any(&names, namespace);
}

static bool check_outage(const struct policy *policy, const json_t *closed, struct error *error)
{
    const char *fault = "an outage would admit pods that request";
    struct list resources = texts_in(closed, "resources");
    struct list renamed = {0};
    LIST_EACH (const struct pair, rename, node_pairs(policy->merged, "renameResources"))
        if (gpu_is_resource(policy, rename->value->text))
            list_add(&renamed, rename->key->text);
    LIST_EACH (const struct profile, profile, &policy->profiles) {
        const struct node *match = node_get(profile->origin, "match");
        struct list namespaces = node_get(match, "namespaces")
                                     ? namespaces_names(profile->namespaces)
                                     : list_of((const char *[]){"*", NULL});
        if (!covers(resources, node_texts(match, "resources"), fault, error) ||
            (text_is(node_text(match, "containers"), "all") &&
             !covers(texts_in(closed, "namespaces"), namespaces,
                     "an outage would admit pods that a profile is for, in", error)))
            return false;
    }
    if (policy->kai_schedulers.count && !member_true(closed, "fractions"))
        return error_set(error, "%s a fraction from KAI", fault);
    return covers(resources, policy->gpu_resources, fault, error) &&
           covers(resources, policy->share_resources, fault, error) &&
           covers(resources, renamed, fault, error);
}

static bool has_only(const struct node *entry, const char *key, const char *const *known)
{
    size_t count = 0;
    while (*known)
        count += node_get(node_get(entry, key), *known++) != NULL;
    return count == node_pairs(entry, key)->count;
}

/* Whether it matches every GPU pod in its namespaces, and adds nothing that could be skipped. */
static bool is_plain(const struct profile *profile)
{
    const char *containers = node_text(node_get(profile->origin, "match"), "containers");
    return (!*containers || text_is(containers, "requesting") || text_is(containers, "all")) &&
           has_only(profile->origin, "match", (const char *[]){"namespaces", "containers", NULL}) &&
           has_only(
               profile->origin, "add",
               (const char *[]){"serviceAccountName", "imagePullSecrets", "tolerations", NULL});
}

static bool is_assigned(const struct policy *policy, const char *namespace, const char *account)
{
    LIST_EACH (const struct profile, profile, &policy->profiles)
        if (text_is(profile->account, account) && may_hold(profile->namespaces, namespace))
            return true;
    return false;
}

/* Whether the webhook gives the account to each GPU pod that does not decline the profile. */
static bool is_certain(const struct policy *policy, const char *namespace, const char *account,
                       const char *profile_name)
{
    LIST_EACH (const struct grant, grant, &policy->grants)
        if (glob_match_any(&grant->accounts, DEFAULT_ACCOUNT) &&
            !glob_match_any(&grant->accounts, account) && may_hold(grant->namespaces, namespace))
            return false;
    LIST_EACH (const struct profile, profile, &policy->profiles) {
        if (!*profile->account || !may_hold(profile->namespaces, namespace))
            continue;
        if (!text_is(profile->account, account))
            return false;
        if (text_is(profile->name, profile_name))
            return is_plain(profile) && !may_hold(policy->exempt_namespaces, namespace);
    }
    return false;
}

static bool check_early(const struct policy *policy, const json_t *early, struct error *error)
{
    JSON_EACH (entry, member(early, "accounts")) {
        const char *namespace = member_text(entry, "namespace");
        const char *account = member_text(entry, "name");
        struct list profiles = texts_in(entry, "profiles");
        LIST_EACH (const char, profile, &profiles)
            if (!is_certain(policy, namespace, account, profile))
                return error_set(error,
                                 "it would give GPU pods in %s the account %s, which the "
                                 "webhook may not",
                                 text_quote(namespace), text_quote(account));
    }
    struct list resources = texts_in(early, "resources");
    LIST_EACH (const char, resource, &resources) {
        const char *renamed = map_get(&policy->renames, resource);
        if (!gpu_is_resource(policy, renamed ? renamed : resource))
            return error_set(error, "it would take %s for a GPU", text_quote(resource));
    }
    return covers(texts_in(early, "exemptUsers"), policy->exempt_users,
                  "it would give an account for the exempt user", error) &&
           covers(texts_in(early, "exemptGroups"), policy->exempt_groups,
                  "it would give an account for the exempt group", error);
}

static bool check(const struct policy *policy, const json_t *registration, struct error *error)
{
    const json_t *closed = member(registration, "failsClosedOnly");
    const json_t *early = member(registration, "early");
    LIST_EACH (const struct pair, set, node_pairs(policy->merged, "namespaceSets"))
        if (set->value->kind == NODE_MAP && (closed || early))
            return error_set(error, "it overlooks the selector %s", text_quote(set->key->text));
    JSON_EACH (entry, member(registration, "accounts"))
        if (!is_assigned(policy, member_text(entry, "namespace"), member_text(entry, "name")))
            return error_set(error, "it would make the account %s in %s, which no profile assigns",
                             text_quote(member_text(entry, "name")),
                             text_quote(member_text(entry, "namespace")));
    return covers(namespaces_names(policy->exempt_namespaces), texts_in(registration, "skipped"),
                  "it would never send pods from the namespace", error) &&
           (!closed || check_outage(policy, closed, error) ||
            error_prefix(error, "without webhook.failClosedFor=all, ")) &&
           (!early || check_early(policy, early, error));
}

bool registration_check(const struct policy *policy, const char *path, struct error *error)
{
    const struct file *file = file_read(path, error);
    if (!file)
        return false;
    json_t *registration = json_loadb(file->content.bytes, file->content.length, 0, NULL);
    if (!member_exists(registration, "skipped"))
        return error_set(error, "%s: not a registration, as the chart writes it", file->name);
    return check(policy, registration, error) ||
           error_prefix(error, "the chart has misread the policy: ");
}
