#include "inventory/inventory.h"

#include "api/objects.h"
#include "base/arena.h"
#include "codec/json.h"
#include "inventory/discovery.h"
#include "k8s/pod.h"
#include "k8s/workload.h"

const struct inventory_kind inventory_pods = {"", "Pod", .plural = "pods", .is_required = true};
const struct inventory_kind inventory_claim_templates = {"resource.k8s.io",
                                                         "ResourceClaimTemplate"};

bool inventory_kind_is(const struct inventory_kind *kind, const json_t *object)
{
    return text_is(member_text(object, "kind"), kind->name) &&
           text_is(object_group(object), kind->group);
}

/* A PodTemplate makes no pod, and the roles `view` and `edit` may not list it. */
static void add_workload(struct list *wanted, const struct list *added, const struct kind *kind)
{
    if (!kind_is_workload(kind) || text_is(kind->name, "PodTemplate") ||
        kind_find(added, kind->group, kind->name) != kind)
        return;
    const struct kind *built_in = kind_find(NULL, kind->group, kind->name);
    struct inventory_kind *each = ARENA_NEW(struct inventory_kind);
    *each = (struct inventory_kind){kind->group, kind->name,
                                    .plural = built_in ? built_in->plural : NULL};
    list_add(wanted, each);
}

struct list inventory_workloads_and_pods(const struct list *added)
{
    struct list wanted = {0};
    for (const struct kind *kind = kinds; kind->name; kind++)
        add_workload(&wanted, added, kind);
    LIST_EACH (const struct kind, kind, added)
        add_workload(&wanted, added, kind);
    list_add(&wanted, &inventory_pods);
    return wanted;
}

static void keep_labels(void *context, json_t *object)
{
    const json_t *labels = member(member(object, "metadata"), "labels");
    json_object_set_new(context, kube_name(object),
                        labels ? json_deep_copy(labels) : json_object());
}

bool inventory_labels(struct kube *kube, const char *namespace, json_t *labels, struct error *error)
{
    struct kube_target namespaces = {"v1", "namespaces", .metadata_only = true};
    if (namespace)
        namespaces.field_selector = text_format("metadata.name=%s", namespace);
    return kube_collect(kube, &namespaces, keep_labels, labels, error);
}

/* Of one kind. */
struct listing {
    struct inventory *inventory;
    const struct inventory_kind *kind;
    struct kube_target target;
    struct arena *arena;
    struct map late; /* namespaces that were made after their labels were listed */
};

static void take_item(void *context, json_t *object)
{
    struct listing *listing = context;
    const struct inventory *inventory = listing->inventory;
    const char *namespace = object_namespace(object);
    if (inventory->labels && *namespace && !listing->target.namespace &&
        !member(inventory->labels, namespace)) {
        struct arena *own = arena_switch(listing->arena);
        set_keep(&listing->late, namespace);
        arena_switch(own);
        return;
    }
    member_set_text(object, "apiVersion", listing->target.api_version);
    member_set_text(object, "kind", listing->kind->name);
    inventory->take(inventory->context, object);
}

static bool list_kind(struct discovery *discovery, struct inventory *inventory,
                      const struct inventory_kind *kind, struct error *error)
{
    struct kube *kube = discovery->kube;
    struct resource resource = {*kind->group ? text_format("%s/v1", kind->group) : "v1",
                                kind->plural, !kind->is_cluster_wide};
    if ((!kind->plural || strchr(kind->group, '.')) &&
        !discovery_find(discovery, kind->group, kind->name, &resource, error))
        return false;
    if (!resource.plural)
        return true;
    struct listing listing = {inventory,
                              kind,
                              {resource.api_version, resource.plural,
                               resource.is_namespaced ? inventory->namespace : NULL},
                              arena_running()};
    if (!kube_list(kube, &listing.target, take_item, &listing, error))
        return !kind->is_required && kube_status(kube) == KUBE_NOT_FOUND;
    LIST_EACH (const char, namespace, &listing.late.values) {
        listing.target.namespace = namespace;
        if (!inventory_labels(kube, namespace, inventory->labels, error) ||
            !kube_list(kube, &listing.target, take_item, &listing, error))
            return false;
    }
    return true;
}

bool inventory_take(struct kube *kube, struct inventory *inventory, struct error *error)
{
    struct discovery discovery = {kube};
    if (inventory->labels &&
        !inventory_labels(kube, inventory->namespace, inventory->labels, error))
        return false;
    LIST_EACH (const struct inventory_kind, kind, &inventory->kinds) {
        if (list_kind(&discovery, inventory, kind, error))
            continue;
        if (kind->is_required || kube_status(kube) < KUBE_FORBIDDEN)
            return false;
        struct unlisted *unlisted = ARENA_NEW(struct unlisted);
        *unlisted = (struct unlisted){
            kind, text_format("%s%s%s", kind->name, *kind->group ? "." : "", kind->group),
            text_format("%s", error->text)};
        list_add(&inventory->unlisted, unlisted);
    }
    return true;
}
