#include "analysis/usage/quota.h"

#include "analysis/usage/demand.h"
#include "base/text.h"
#include "engine/gpu.h"
#include "k8s/fields.h"
#include "k8s/quantity.h"

#define RESOURCE_PREFIX "requests."
#define CLASS_SUFFIX ".deviceclass.resource.k8s.io/devices"
#define NOT_TERMINATING "NotTerminating"
#define UNCOUNTED (-1)

/* clang-format off */
static const struct field quota_fields[] = {
    FIELD_OF("spec", OBJECT, FIELDS(FIELD("hard", QUANTITIES), FIELD("scopes", TEXTS))),
    FIELD_OF("status", OBJECT, FIELDS(FIELD("used", QUANTITIES))),
    {0},
};
/* clang-format on */

const char *quota_key(const char *name)
{
    name = gpu_class_of(name);
    return strchr(name, '/') ? text_format(RESOURCE_PREFIX "%s", name)
                             : text_format("%s" CLASS_SUFFIX, name);
}

const char *quota_name(const char *key)
{
    const char *suffix = strstr(key, CLASS_SUFFIX);
    if (suffix)
        return text_copy(key, (size_t)(suffix - key));
    return text_starts(key, RESOURCE_PREFIX) && strchr(key, '/')
               ? gpu_class_of(key + strlen(RESOURCE_PREFIX))
               : NULL;
}

/* A device class has two spellings, and one key. */
json_t *quota_of(struct scope *scope)
{
    json_t *counts = json_object();
    MEMBER_EACH (name, count, scope_quota(scope)) {
        const json_t *other = member(counts, gpu_class_of(name));
        if (json_is_integer(count) &&
            (!other || json_integer_value(count) < json_integer_value(other)))
            json_object_set(counts, gpu_class_of(name), count);
    }
    return counts;
}

static bool is_gpu(const struct policy *policy, const char *name)
{
    return name && (strchr(name, '/') ? gpu_is_resource : gpu_is_class)(policy, name);
}

/* Where several hold, the lowest does. It runs in usage->arena. */
static void limit(struct usage_namespace *namespace, struct usage_quota found)
{
    struct usage_quota *quota = map_get(&namespace->row.quotas, found.name);
    if (quota && quota->hard <= found.hard)
        return;
    map_put(&namespace->row.quotas, found.name, quota = ARENA_NEW(struct usage_quota));
    *quota = (struct usage_quota){text_format("%s", found.name), found.hard, found.used};
}

static struct list scopes_of(const json_t *spec)
{
    struct list scopes = {0};
    JSON_EACH (scope, member(spec, "scopes"))
        list_add(&scopes, json_is_string(scope) ? json_string_value(scope) : "");
    JSON_EACH (expression, member(member(spec, "scopeSelector"), "matchExpressions"))
        list_add(&scopes, member_text(expression, "scopeName"));
    return scopes;
}

/* The API server takes `limits.nvidia.com/gpu` and `nvidia.com/gpu` as keys, and counts neither. */
static const char *note_on_key(const struct policy *policy, const json_t *hard, const char *key)
{
    const char *meant = text_starts(key, "limits.") ? key + strlen("limits.") : key;
    return !quota_name(key) && gpu_is_resource(policy, meant) && !member(hard, quota_key(meant))
               ? text_format("%s limits nothing; write %s", text_quote(key),
                             text_quote(quota_key(meant)))
               : NULL;
}

/* A quota with a scope holds for some pods only, so it is not the namespace's total. */
bool usage_add_quota(struct usage *usage, json_t *quota, struct error *error)
{
    if (!fields_check(quota_fields, quota, error))
        return false;
    const json_t *spec = member(quota, "spec"), *used = member(member(quota, "status"), "used");
    const char *title = text_quote(object_name(quota));
    struct list scopes = scopes_of(spec);
    struct arena *own = arena_switch(usage->arena);
    struct usage_namespace *namespace =
        demand_namespace(usage, member_text(member(quota, "metadata"), "namespace"));
    LIST_EACH (const char, scope, &scopes)
        if (text_is(scope, NOT_TERMINATING))
    namespace->not_terminating = text_format("%s", title);
    MEMBER_EACH (key, hard, member(spec, "hard")) {
        const char *name = quota_name(key);
        const char *note = note_on_key(usage->policy, member(spec, "hard"), key);
        if (note)
            list_add(&namespace->notes, text_format("in the ResourceQuota %s, %s", title, note));
        if (scopes.count == 0 && is_gpu(usage->policy, name))
            limit(namespace,
                  (struct usage_quota){name, quantity_value(hard),
                                       member(used, key) ? quantity_value(member(used, key))
                                                         : UNCOUNTED});
    }
    arena_switch(own);
    return true;
}

/* Without the stored quotas, the policy's stands in for them. With them, they are what holds. */
static void compare_with_policy(const struct usage *usage, struct usage_namespace *namespace,
                                const json_t *wanted)
{
    bool is_in_force = true;
    MEMBER_EACH (name, count, wanted) {
        const struct usage_quota *stored = map_get(&namespace->row.quotas, name);
        if (!is_gpu(usage->policy, name))
            continue;
        json_int_t asked = json_integer_value(member(namespace->asked, name));
        if (asked > json_integer_value(count))
            list_add(&namespace->notes,
                     text_format("its pods ask for %" JSON_INTEGER_FORMAT " %s and gpuQuota is "
                                 "%" JSON_INTEGER_FORMAT ", so not all could be created again",
                                 asked, text_quote(name), json_integer_value(count)));
        if (!usage->knows_quotas)
            limit(namespace, (struct usage_quota){name, json_integer_value(count), UNCOUNTED});
        else if (!stored || stored->hard > json_integer_value(count))
            is_in_force = false;
    }
    if (!is_in_force)
        list_add(&namespace->notes,
                 "no ResourceQuota holds it to its gpuQuota; is control.quotas on?");
}

bool quota_settle(const struct usage *usage, struct usage_namespace *namespace)
{
    struct facts facts = {namespace->name, namespace->labels, .now = usage->now};
    struct arena scratch = {.limit = usage->arena->limit}; /* a scope grows with the policy */
    struct arena *own = arena_switch(&scratch);
    struct scope scope = scope_of(usage->policy, &facts);
    const json_t *wanted = quota_of(&scope);
    bool is_escaped =
        namespace->not_terminating &&
        (namespace->has_deadlines || (scope_setting(&scope, SETTING_RUNTIME) &&
                                      !scope_is_in(&scope, usage->policy->exempt_namespaces)));
    arena_switch(own);
    compare_with_policy(usage, namespace, wanted);
    arena_release(&scratch);

    if (is_escaped)
        list_add(&namespace->notes,
                 text_format("the ResourceQuota %s has the scope " NOT_TERMINATING
                             ", so it does not count GPU pods that have a deadline, as "
                             "maxGPURuntime gives them; remove the scope",
                             namespace->not_terminating));
    LIST_EACH (struct usage_quota, quota, &namespace->row.quotas.values)
        if (quota->used == UNCOUNTED)
            quota->used = json_integer_value(member(namespace->asked, quota->name));
    return !scope.needs_labels;
}
