#include "analysis/root_access.h"

#include <stdlib.h>
#include <strings.h>

#include "analysis/root_grant.h"
#include "engine/scope.h"
#include "k8s/selector.h"
#include "k8s/workload.h"

struct role {
    const char *name;
    const char *right; /* the first that gives root, or NULL */
    const json_t *labels;
    const json_t *selectors; /* of the ClusterRoles that it aggregates */
};

struct binding {
    const char *namespace; /* "" for the whole cluster */
    const char *title;
    const char *role; /* its key */
    struct list subjects;
};

static const char *find_reason(struct root_access *access, const struct facts *facts)
{
    struct scope scope = scope_of(access->policy, facts);
    if (scope_membership(&scope, access->policy->exempt_namespaces) == INSIDE)
        return "it is exempt";
    struct list grants = scope_grants(&scope);
    LIST_EACH (const struct grant, grant, &grants) {
        if (scope_membership(&scope, grant->namespaces) != INSIDE ||
            grant_has_expired(grant, access->now))
            continue;
        const char *route = grant_route_to_root(grant);
        if (route)
            return text_format("grant \"%s\" allows %s", grant->name, route);
    }
    access->unenforced += scope_mode(&scope, RULE_PRIVILEGED) != MODE_ENFORCE ||
                          scope_mode(&scope, RULE_HOST_PATH) != MODE_ENFORCE;
    return "";
}

void root_access_add_namespace(struct root_access *access, const char *name, const json_t *labels)
{
    if (!*name || map_get(&access->places, name))
        return;
    const char *reason = find_reason(access, &(struct facts){name, labels, "", .now = access->now});
    struct arena *own = arena_switch(access->arena);
    map_put(&access->places, name, text_copy(reason, strlen(reason)));
    arena_switch(own);
}

static bool names(const json_t *rule, const char *key, const char *wanted)
{
    JSON_EACH (item, member(rule, key))
        if (json_is_string(item) &&
            (text_is(json_string_value(item), "*") || text_is(json_string_value(item), wanted)))
            return true;
    return false;
}

/* A policy gives no plural for the kinds that it adds. Any begins with all but the last letter. */
static bool names_kind(const json_t *rule, const struct kind *kind)
{
    if (!kind_is_workload(kind) || text_is(kind->name, "PodTemplate") ||
        !names(rule, "apiGroups", kind->group))
        return false;
    JSON_EACH (item, kind->plural ? NULL : member(rule, "resources")) {
        const char *resource = json_is_string(item) ? json_string_value(item) : "/";
        if (!strchr(resource, '/') && strlen(resource) <= strlen(kind->name) + strlen("es") &&
            strncasecmp(resource, kind->name, strlen(kind->name) - 1) == 0)
            return true;
    }
    return names(rule, "resources", kind->plural ? kind->plural : "*");
}

static const char *right_in(const struct policy *policy, const json_t *rule)
{
    if (!names(rule, "verbs", "create") || json_array_size(member(rule, "resourceNames")))
        return NULL;
    if (names(rule, "apiGroups", "") && names(rule, "resources", "pods"))
        return "create pods";
    if (names(rule, "apiGroups", "") &&
        (names(rule, "resources", "pods/exec") || names(rule, "resources", "*/exec")))
        return "exec into pods";
    for (const struct kind *kind = kinds; kind->name; kind++)
        if (names_kind(rule, kind))
            return text_format("create a %s", kind->name);
    LIST_EACH (const struct kind, kind, &policy->kinds)
        if (names_kind(rule, kind))
            return text_format("create a %s", kind->name);
    return NULL;
}

static const char *role_key(const char *kind, const char *namespace, const char *name)
{
    return text_format("%s/%s", text_is(kind, "Role") ? namespace : "", name);
}

static void add_role(struct root_access *access, const json_t *object, const char *namespace)
{
    const char *kind = member_text(object, "kind"), *right = NULL;
    JSON_EACH (rule, member(object, "rules"))
        right = right ? right : right_in(access->policy, rule);
    const json_t *selectors = member(member(object, "aggregationRule"), "clusterRoleSelectors");
    if (!right && !selectors)
        return;
    const char *key = role_key(kind, namespace, object_name(object));
    struct arena *own = arena_switch(access->arena);
    struct role *role = ARENA_NEW(struct role);
    *role = (struct role){text_format("%s %s", kind, object_name(object)),
                          right ? text_format("%s", right) : NULL};
    map_put(&access->roles, key, role);
    if (text_is(kind, "ClusterRole")) {
        role->labels = json_deep_copy(member(member(object, "metadata"), "labels"));
        role->selectors = json_deep_copy(selectors);
        list_add(&access->cluster_roles, role);
    }
    arena_switch(own);
}

static void add_binding(struct root_access *access, const json_t *object, const char *namespace)
{
    const json_t *reference = member(object, "roleRef");
    const char *reason = map_get(&access->places, namespace);
    access->bindings_read++;
    if (*namespace && (!reason || !*reason))
        return;
    struct arena *own = arena_switch(access->arena);
    struct binding *binding = ARENA_NEW(struct binding);
    *binding = (struct binding){
        text_format("%s", namespace),
        text_format("%s %s", member_text(object, "kind"), object_name(object)),
        role_key(member_text(reference, "kind"), namespace, member_text(reference, "name"))};
    JSON_EACH (subject, member(object, "subjects")) {
        const char *kind = member_text(subject, "kind"), *name = member_text(subject, "name");
        const char *home = member_text(subject, "namespace");
        list_add(&binding->subjects,
                 text_is(kind, "ServiceAccount")
                     ? text_format("%s/%s/%s", kind, *home ? home : namespace, name)
                     : text_format("%s/%s", kind, name));
    }
    list_add(&access->bindings, binding);
    arena_switch(own);
}

void root_access_add(struct root_access *access, const json_t *object)
{
    const char *kind = member_text(object, "kind");
    const char *namespace =
        text_starts(kind, "Cluster") ? "" : member_text(member(object, "metadata"), "namespace");
    if (!text_is(object_group(object), RBAC_GROUP))
        return;
    if (text_is(kind, "Role") || text_is(kind, "ClusterRole"))
        add_role(access, object, namespace);
    else if (text_is(kind, "RoleBinding") || text_is(kind, "ClusterRoleBinding"))
        add_binding(access, object, namespace);
}

static bool is_selector(const json_t *selector)
{
    MEMBER_EACH (key, value, member(selector, "matchLabels"))
        if (!json_is_string(value))
            return false;
    JSON_EACH (expression, member(selector, "matchExpressions"))
        JSON_EACH (value, member(expression, "values"))
            if (!json_is_string(value))
                return false;
    return true;
}

static const char *aggregated_right(const struct root_access *access, const struct role *role)
{
    JSON_EACH (selector, role->selectors)
        LIST_EACH (const struct role, part, &access->cluster_roles)
            if (part->right && is_selector(selector) &&
                !selector_mismatch(selector, "", part->labels))
                return part->right;
    return NULL;
}

/* A cluster's controller has done this already, but not for manifests. */
static void aggregate(const struct root_access *access)
{
    for (bool grew = true; grew;) {
        grew = false;
        LIST_EACH (struct role, role, &access->cluster_roles)
            if (!role->right && (role->right = aggregated_right(access, role)))
                grew = true;
    }
}

struct list root_access_namespaces(const struct root_access *access)
{
    struct list all = map_sorted_keys(&access->places), rooted = {0};
    LIST_EACH (const char, name, &all)
        if (*root_access_reason(access, name))
            list_add(&rooted, name);
    return rooted;
}

const char *root_access_reason(const struct root_access *access, const char *namespace)
{
    return map_get(&access->places, namespace);
}

static int by_subject(const void *first, const void *second)
{
    const struct root_holder *a = *(const struct root_holder *const *)first;
    const struct root_holder *b = *(const struct root_holder *const *)second;
    int order = strcmp(a->subject, b->subject);
    order =
        order ? order : strcmp(a->namespace ? a->namespace : "", b->namespace ? b->namespace : "");
    return order ? order : strcmp(a->through, b->through);
}

struct list root_access_holders(const struct root_access *access)
{
    struct list holders = {0};
    aggregate(access);
    LIST_EACH (const struct binding, binding, &access->bindings) {
        const struct role *role = map_get(&access->roles, binding->role);
        if (!role || !role->right)
            continue;
        const char *through =
            text_format("%s to %s, which may %s", binding->title, role->name, role->right);
        LIST_EACH (const char, subject, &binding->subjects) {
            struct root_holder *holder = ARENA_NEW(struct root_holder);
            *holder = (struct root_holder){subject, *binding->namespace ? binding->namespace : NULL,
                                           through};
            list_add(&holders, holder);
        }
    }
    if (holders.count)
        qsort((void *)holders.items, holders.count, sizeof *holders.items, by_subject);
    return holders;
}
