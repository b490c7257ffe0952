#include "k8s/pod.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "k8s/fields.h"
#include "k8s/quantity.h"

#define ANNOTATIONS_MAX (256 * KIB) /* of keys and values together */

/* A pod that is being created has one, unless its author wrote more. */
#define MANAGERS_MAX 8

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

struct pod *pod_view(const struct kind *kind, json_t *json)
{
    struct pod *pod = ARENA_NEW(struct pod);
    *pod = (struct pod){kind, json, member(json, "spec"), "", "", "metadata.", "spec."};
    list_containers(pod, CONTAINER_INIT);
    list_containers(pod, CONTAINER_REGULAR);
    list_containers(pod, CONTAINER_EPHEMERAL);
    return pod;
}

struct pod *pod_read(const struct kind *kind, json_t *json, struct error *error)
{
    if (!fields_check(pod_fields, json, error))
        return NULL;
    if (json_array_size(member(member(json, "spec"), "containers")) > 0)
        return pod_view(kind, json);
    error_set(error, "spec.containers is missing or empty");
    return NULL;
}

struct pod *pod_copy(const struct pod *pod)
{
    struct pod *view = pod_view(pod->kind, json_deep_copy(pod->json));
    struct pod copy = *pod;
    copy.json = view->json;
    copy.spec = view->spec;
    copy.containers = view->containers;
    *view = copy;
    return view;
}

struct pod *pod_without_ephemeral(const struct pod *pod)
{
    struct pod *view = ARENA_NEW(struct pod);
    *view = *pod;
    view->containers = (struct list){0};
    POD_EACH_CONTAINER (container, pod)
        if (container->role != CONTAINER_EPHEMERAL)
            list_add(&view->containers, container);
    return view;
}

const char *object_name(const json_t *object)
{
    const json_t *metadata = member(object, "metadata");
    return member_text(metadata, *member_text(metadata, "name") ? "name" : "generateName");
}

const char *object_namespace(const json_t *object)
{
    return member_text(member(object, "metadata"), "namespace");
}

/* The API server has settled this for a pod, but not for a template or a manifest. */
const char *spec_account(const json_t *spec)
{
    const char *account = member_text(spec, "serviceAccountName");
    return *account ? account : member_text(spec, "serviceAccount");
}

const char *pod_account(const struct pod *pod)
{
    const char *account = spec_account(pod->spec);
    return *account ? account : pod->given_account ? pod->given_account : DEFAULT_ACCOUNT;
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

bool annotations_have_room(const json_t *annotations, size_t size)
{
    MEMBER_EACH (key, value, annotations)
        size += strlen(key) + json_string_length(value);
    return size <= ANNOTATIONS_MAX;
}

enum author pod_author(const struct pod *pod, const char *const *keys)
{
    const json_t *managers = member(member(pod->json, "metadata"), "managedFields");
    for (size_t i = 0; i < MANAGERS_MAX; i++) {
        const json_t *fields = member(json_array_get(managers, i), "fieldsV1");
        for (const char *const *key = keys; *key; key++)
            fields = member(fields, *key);
        if (fields)
            return BY_AUTHOR;
    }
    return json_array_size(managers) ? BY_ADMISSION : BY_UNKNOWN;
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
        return text_format("%s%s",
                           text_starts(field, "spec.") ? pod->spec_prefix : pod->metadata_prefix,
                           strchr(field, '.') + 1);
    if (container->path)
        return text_format("%s.%s", container->path, field);
    return text_format("%s%s[%zu].%s", pod->spec_prefix, container->list_key, container->index,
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

bool container_is_privileged(const struct container *container)
{
    return member_true(member(container->json, "securityContext"), "privileged");
}

bool container_has_claim(const struct container *container)
{
    return json_array_size(member(member(container->json, "resources"), "claims")) > 0;
}

bool container_keeps_running(const struct container *container)
{
    return container->role != CONTAINER_INIT ||
           text_is(member_text(container->json, "restartPolicy"), "Always");
}

/* A device class's request may be below its limit, even 0, and the scheduler goes by the request.
 */
static const json_t *amounts_of(const struct container *container, const char *name)
{
    const json_t *resources = member(container->json, "resources");
    const json_t *limits = member(resources, "limits");
    const json_t *requests = member(resources, "requests");
    bool by_request = text_starts(name, CLASS_PREFIX) && member_exists(requests, name);
    return member_exists(limits, name) && !by_request ? limits : requests;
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

const json_t *container_quantity(const struct container *container, const char *name)
{
    return member(amounts_of(container, name), name);
}

int64_t container_amount(const struct container *container, const char *name)
{
    return quantity_value(container_quantity(container, name));
}

/* The API server copies a limit to a missing request. */
static const json_t *request_in(const json_t *holder, const char *name)
{
    const json_t *resources = member(holder, "resources");
    const json_t *request = member(member(resources, "requests"), name);
    return request ? request : member(member(resources, "limits"), name);
}

int64_t pod_request_milli(const struct pod *pod, const char *name)
{
    int64_t running = 0, most = 0;
    bool is_named = false;
    POD_EACH_CONTAINER (container, pod) {
        const json_t *request = request_in(container->json, name);
        int64_t with_it = quantity_add(running, quantity_milli(request));
        is_named |= request != NULL;
        most = with_it > most ? with_it : most;
        running = container_keeps_running(container) ? with_it : running;
    }
    /* The pod's own limit becomes its request only where no container has one. */
    const json_t *own = request_in(pod->spec, name);
    if (own && (!is_named || member(member(member(pod->spec, "resources"), "requests"), name)))
        most = quantity_milli(own) > most ? quantity_milli(own) : most;
    return quantity_add(most, quantity_milli(member(member(pod->spec, "overhead"), name)));
}
