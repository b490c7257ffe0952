#include "k8s/pod.h"

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"
#include "k8s/fields.h"
#include "k8s/quantity.h"

static const struct {
    const char *key;
    const char *noun;
} roles[] = {
    [CONTAINER_INIT] = {"initContainers", "init container"},
    [CONTAINER_REGULAR] = {"containers", "container"},
    [CONTAINER_EPHEMERAL] = {"ephemeralContainers", "ephemeral container"},
};

const char *const resource_sections[] = {"limits", "requests", NULL};

static void list_containers(struct pod *pod, enum container_role role)
{
    const json_t *list = member(pod->spec, roles[role].key);
    JSON_EACH (json, list) {
        struct container *container = ARENA_NEW(struct container);
        *container = (struct container){
            .json = json,
            .name = member_text(json, "name"),
            .image = member_text(json, "image"),
            .role = role,
            .list_key = roles[role].key,
            .index = json_at,
            .number = pod->containers.count,
        };
        list_add(&pod->containers, container);
    }
}

struct pod *pod_read(const struct kind *kind, json_t *object, struct error *error)
{
    struct pod *pod = ARENA_NEW(struct pod);
    *pod = (struct pod){.kind = kind, .json = object, .prefix = ""};
    for (const char *const *key = kind->template_keys; *key; key++) {
        pod->json = member(pod->json, *key);
        pod->prefix = text_format("%s%s.", pod->prefix, *key);
    }
    if (!fields_check(pod_fields, pod->json, error)) {
        error_prefix(error, "%s", pod->prefix);
        return NULL;
    }
    pod->spec = member(pod->json, "spec");
    if (json_array_size(member(pod->spec, "containers")) == 0) {
        error_set(error, "%sspec.containers is missing or empty", pod->prefix);
        return NULL;
    }
    list_containers(pod, CONTAINER_INIT);
    list_containers(pod, CONTAINER_REGULAR);
    list_containers(pod, CONTAINER_EPHEMERAL);
    return pod;
}

const char *object_name(const json_t *object)
{
    const json_t *metadata = member(object, "metadata");
    return member_text(metadata, *member_text(metadata, "name") ? "name" : "generateName");
}

/* The API server has settled this for a pod, but not for a template or a manifest. */
const char *pod_account(const struct pod *pod)
{
    const char *account = member_text(pod->spec, "serviceAccountName");
    if (!*account)
        account = member_text(pod->spec, "serviceAccount");
    return *account ? account : DEFAULT_ACCOUNT;
}

json_t *pod_labels(const struct pod *pod)
{
    return member(member(pod->json, "metadata"), "labels");
}

json_t *pod_annotations(const struct pod *pod)
{
    return member(member(pod->json, "metadata"), "annotations");
}

bool pod_is_mirror(const struct pod *pod)
{
    return json_object_get(pod_annotations(pod), MIRROR_ANNOTATION) != NULL;
}

static bool expression_confines(const json_t *expression, const char *key, const char *pattern)
{
    const json_t *values = member(expression, "values");
    if (!text_is(member_text(expression, "key"), key) ||
        !text_is(member_text(expression, "operator"), "In"))
        return false;
    JSON_EACH (value, values)
        if (!glob_match(pattern, json_string_value(value)))
            return false;
    return json_array_size(values) > 0;
}

static bool term_confines(const json_t *term, const char *key, const char *pattern)
{
    const json_t *expressions = member(term, "matchExpressions");
    JSON_EACH (expression, expressions)
        if (expression_confines(expression, key, pattern))
            return true;
    return false;
}

bool pod_is_confined_to(const struct pod *pod, const char *key, const char *pattern)
{
    const json_t *selector = member(pod->spec, "nodeSelector");
    if (json_object_get(selector, key) && glob_match(pattern, member_text(selector, key)))
        return true;
    if (pod->kind->loses_node_affinity)
        return false;
    const json_t *required = member(member(member(pod->spec, "affinity"), "nodeAffinity"),
                                    "requiredDuringSchedulingIgnoredDuringExecution");
    const json_t *terms = member(required, "nodeSelectorTerms");
    /* A node need fit only one term, so each must confine. */
    JSON_EACH (term, terms)
        if (!term_confines(term, key, pattern))
            return false;
    return json_array_size(terms) > 0;
}

struct map pod_containers_by_name(const struct pod *pod)
{
    struct map containers = {0};
    POD_EACH_CONTAINER (container, pod)
        map_put(&containers, container->name, container);
    return containers;
}

const char *pod_field(const struct pod *pod, const struct container *container, const char *field)
{
    if (!container)
        return text_format("%s%s", pod->prefix, field);
    return text_format("%sspec.%s[%zu].%s", pod->prefix, container->list_key, container->index,
                       field);
}

const char *container_describe(const struct container *container)
{
    if (!container)
        return "the pod";
    return text_format("%s %s", roles[container->role].noun, text_quote(container->name));
}

json_t *pod_security_context(const struct pod *pod, const struct container *container)
{
    return member(container ? container->json : pod->spec, "securityContext");
}

bool container_sets_variable(const struct container *container, const char *name)
{
    const json_t *env = member(container->json, "env");
    JSON_EACH (variable, env)
        if (text_is(member_text(variable, "name"), name))
            return true;
    return false;
}

static json_t *find_quantity(const struct container *container, const char *name)
{
    const json_t *resources = member(container->json, "resources");
    json_t *limit = json_object_get(member(resources, "limits"), name);
    return limit ? limit : json_object_get(member(resources, "requests"), name);
}

bool container_names_resource(const struct container *container, const char *name)
{
    return find_quantity(container, name) != NULL;
}

struct list container_resource_names(const struct container *container)
{
    const json_t *resources = member(container->json, "resources");
    json_t *limits = member(resources, "limits");
    json_t *requests = member(resources, "requests");
    struct list names = {0};
    const char *name;
    json_t *quantity;
    json_object_foreach (limits, name, quantity)
        list_add(&names, name);
    json_object_foreach (requests, name, quantity)
        if (!json_object_get(limits, name))
            list_add(&names, name);
    return names;
}

int64_t container_amount(const struct container *container, const char *name)
{
    return quantity_value(find_quantity(container, name));
}
