#include "analysis/registration.h"

#include "base/file.h"
#include "base/glob.h"
#include "codec/json.h"
#include "k8s/selector.h"

static struct list texts_in(const json_t *map, const char *key)
{
    struct list texts = {0};
    JSON_EACH (item, member(map, key))
        if (json_is_string(item))
            list_add(&texts, json_string_value(item));
    return texts;
}

bool registration_parse(struct registration *registration, const char *name, const char *bytes,
                        size_t length, struct error *error)
{
    const json_t *json = json_loadb(bytes, length, 0, NULL);
    if (!json_is_array(member(json, "skipped")))
        return error_set(error, "%s: not a registration, as the chart writes it", name);
    const json_t *selector = member(json, "namespaceSelector");
    *registration = (struct registration){
        .namespace = member_text(json, "namespace"),
        .skipped = texts_in(json, "skipped"),
        .selector = json_object_size(selector) ? selector : NULL,
        .fails_open = text_is(member_text(json, "failurePolicy"), "Ignore"),
        .json = json,
    };
    if (*registration->namespace && !text_is(registration->namespace, "default"))
        list_add(&registration->skipped, registration->namespace);
    return true;
}

bool registration_read(struct registration *registration, const char *path, struct error *error)
{
    const struct file *file = file_read(path, error);
    return file && registration_parse(registration, file->name, file->content.bytes,
                                      file->content.length, error);
}

bool registration_sends(const struct registration *registration, const char *namespace,
                        const json_t *labels)
{
    return !glob_match_any(&registration->skipped, namespace) &&
           !(registration->selector &&
             selector_mismatch(registration->selector, namespace, labels));
}

/* A pattern that matches another's text, stars and all, matches all that the other does. */
static bool holds(const struct namespaces *set, const char *name_or_pattern)
{
    struct list names = namespaces_names(set);
    return glob_match_any(&names, name_or_pattern);
}

static bool is_assigned(const struct policy *policy, const char *namespace, const char *account)
{
    LIST_EACH (const struct profile, profile, &policy->profiles)
        if (text_is(profile->account, account) && holds(profile->namespaces, namespace))
            return true;
    return false;
}

static bool check_reading(const struct policy *policy, const json_t *json, struct error *error)
{
    struct list skipped = texts_in(json, "skipped");
    LIST_EACH (const char, namespace, &skipped)
        if (!holds(policy->exempt_namespaces, namespace))
            return error_set(error, "it would never send pods from the namespace %s",
                             text_quote(namespace));
    JSON_EACH (entry, member(json, "accounts"))
        if (!is_assigned(policy, member_text(entry, "namespace"), member_text(entry, "name")))
            return error_set(error, "it would make the account %s in %s, which no profile assigns",
                             text_quote(member_text(entry, "name")),
                             text_quote(member_text(entry, "namespace")));
    return true;
}

bool registration_check(const struct policy *policy, const char *path, struct error *error)
{
    struct registration registration = {0};
    if (!registration_read(&registration, path, error))
        return false;
    if (policy->uses_labels && json_is_false(member(registration.json, "watchNamespaces")))
        return error_set(error, "the policy reads namespaces' labels: set watchNamespaces=true");
    return check_reading(policy, registration.json, error) ||
           error_prefix(error, "the chart has misread the policy: ");
}

static bool sets_quota(const struct node *entry)
{
    return node_pairs(entry, "gpuQuota")->count > 0;
}

const char *registration_warning(const struct policy *policy,
                                 const struct registration *registration)
{
    bool has_quota = sets_quota(policy->merged);
    LIST_EACH (const struct node, tenant, node_items(policy->merged, "tenants"))
        has_quota |= sets_quota(tenant);
    struct list jobs = texts_in(registration->json, "jobs");
    return has_quota && !glob_match_any(&jobs, "quotas")
               ? "the policy sets gpuQuota, but nothing holds a namespace to it: set "
                 "control.quotas=true"
               : NULL;
}
