#include "k8s/pod.h"

#include "base/arena.h"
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
    *pod = (struct pod){.kind = kind, .json = object, .prefix = "", .pointer = ""};
    for (const char *const *key = kind->template_keys; *key; key++) {
        pod->json = member(pod->json, *key);
        pod->prefix = text_format("%s%s.", pod->prefix, *key);
        pod->pointer = text_format("%s/%s", pod->pointer, *key);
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

json_t *pod_node_selector(const struct pod *pod)
{
    return member(pod->spec, "nodeSelector");
}

bool pod_is_mirror(const struct pod *pod)
{
    return member_exists(pod_annotations(pod), MIRROR_ANNOTATION);
}

bool pod_is_windows(const struct pod *pod)
{
    return text_is(member_text(member(pod->spec, "os"), "name"), "windows");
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

const json_t *container_variable(const struct container *container, const char *name)
{
    const json_t *last = NULL;
    JSON_EACH (variable, member(container->json, "env"))
        if (text_is(member_text(variable, "name"), name))
            last = variable;
    return last;
}

/* The limits if they name the resource, or else the requests. */
static const json_t *amounts_of(const struct container *container, const char *name)
{
    const json_t *resources = member(container->json, "resources");
    const json_t *limits = member(resources, "limits");
    return member_exists(limits, name) ? limits : member(resources, "requests");
}

bool container_names_resource(const struct container *container, const char *name)
{
    return member_exists(amounts_of(container, name), name);
}

struct list container_resource_names(const struct container *container)
{
    const json_t *resources = member(container->json, "resources");
    json_t *limits = member(resources, "limits");
    json_t *requests = member(resources, "requests");
    struct list names = {0};
    MEMBER_EACH (name, quantity, limits)
        list_add(&names, name);
    MEMBER_EACH (name, quantity, requests)
        if (!member_exists(limits, name))
            list_add(&names, name);
    return names;
}

int64_t container_amount(const struct container *container, const char *name)
{
    return quantity_value(member(amounts_of(container, name), name));
}
