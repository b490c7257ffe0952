#include "analysis/owners.h"

#include "base/text.h"
#include "k8s/stored.h"

#define CHAIN_MAX 8 /* a tenant can make owners own each other */
#define RECENT_REPLICAS 8
#define TITLE_MAX 1024

static size_t group_length(const struct owner *owner)
{
    return strchr(owner->api_version, '/') ? strcspn(owner->api_version, "/") : 0;
}

static bool is_same(const struct owner *a, const struct owner *b)
{
    return text_is(a->name, b->name) && text_is(a->namespace, b->namespace) &&
           text_is(a->kind, b->kind) && group_length(a) == group_length(b) &&
           strncmp(a->api_version, b->api_version, group_length(a)) == 0;
}

static uint64_t mix(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ hash >> 32 ^ (uint8_t)*text) * 0x9e3779b97f4a7c15U;
    return hash + 1;
}

/* Where the owner is, or belongs. Each bit of a hash chooses a branch, which takes two pointers an
 * owner; a map would take more than the owner itself. The seed is an address, which the tenants who
 * choose the names do not know. */
static struct owner **find(const struct owners *owners, const struct owner *wanted)
{
    uint64_t hash =
        mix(mix(mix((uintptr_t)owners->arena, wanted->namespace), wanted->kind), wanted->name);
    struct owner **place = (struct owner **)&owners->tree;
    for (; *place && !is_same(*place, wanted); hash <<= 1)
        place = &(*place)->branches[hash >> 63];
    return place;
}

static struct owner identify(const json_t *object)
{
    const json_t *metadata = member(object, "metadata");
    return (struct owner){member_text(metadata, "namespace"), member_text(object, "apiVersion"),
                          member_text(object, "kind"), object_name(object),
                          member_text(metadata, "uid")};
}

static struct owner identify_controller(const json_t *object)
{
    const json_t *reference = object_controller(object);
    return (struct owner){identify(object).namespace, member_text(reference, "apiVersion"),
                          member_text(reference, "kind"), member_text(reference, "name"),
                          member_text(reference, "uid")};
}

/* With no place it cannot be found again. */
static struct owner *keep(struct owners *owners, struct owner seen, struct owner **place)
{
    if (place && *place)
        return *place;
    struct arena *own = arena_switch(owners->arena);
    struct owner *owner = ARENA_NEW(struct owner);
    *owner = (struct owner){
        set_keep(&owners->texts, seen.namespace), set_keep(&owners->texts, seen.api_version),
        set_keep(&owners->texts, seen.kind), text_copy(seen.name, strlen(seen.name)),
        owners->drops_uids ? "" : text_copy(seen.uid, strlen(seen.uid))};
    list_add(&owners->all, owner);
    if (place)
        *place = owner;
    arena_switch(own);
    return owner;
}

static struct owner *keep_controller(struct owners *owners, const json_t *object)
{
    struct owner seen = identify_controller(object);
    return object_controller(object) ? keep(owners, seen, find(owners, &seen)) : NULL;
}

static const char *keep_text(struct owners *owners, const char *text)
{
    struct arena *own = arena_switch(owners->arena);
    text = set_keep(&owners->texts, text);
    arena_switch(own);
    return text;
}

/* Each name stands between two slashes. */
static void add_containers(struct buffer *names, const json_t *spec)
{
    JSON_EACH (container, member(spec, "initContainers"))
        buffer_format(names, "/%s/", member_text(container, "name"));
    JSON_EACH (container, member(spec, "containers"))
        buffer_format(names, "/%s/", member_text(container, "name"));
}

static const char *containers_of(const json_t *pod)
{
    struct buffer names = {0};
    add_containers(&names, member(pod, "spec"));
    return buffer_text(&names);
}

static bool has_containers(const struct owner *owner, const char *containers)
{
    if (!owner->containers || text_is(owner->containers, containers))
        return owner->containers != NULL;
    struct arena_mark mark = arena_mark();
    struct list names = text_split(containers, '/');
    bool has_all = true;
    LIST_EACH (const char, name, &names)
        has_all = has_all && strstr(owner->containers, text_format("/%s/", name));
    arena_rewind(mark);
    return has_all;
}

void owners_add_workload(struct owners *owners, const json_t *workload,
                         const struct decision *preview, const void *outlook)
{
    struct owner seen = identify(workload);
    struct owner *owner = keep(owners, seen, find(owners, &seen));
    /* Manifests can hold one name twice, as in two overlays, and neither may hide the other. */
    if (owner->is_read)
        owner = keep(owners, seen, NULL);
    owner->controller = keep_controller(owners, workload);
    owner->is_read = true;
    owner->outlook = outlook;
    if (!outlook)
        return;
    struct buffer names = {0};
    LIST_EACH (const struct decision, template, &preview->templates) {
        if (!template->pod || template->pod->is_part)
            return;
        add_containers(&names, template->pod->spec);
    }
    owner->containers = keep_text(owners, buffer_text(&names));
}

bool owners_have_template(const struct owners *owners, const json_t *pod)
{
    struct owner seen = identify_controller(pod);
    const struct owner *owner = *find(owners, &seen);
    return object_controller(pod) && owner && has_containers(owner, containers_of(pod));
}

const struct replicas *owners_add_pod(struct owners *owners, const json_t *pod, const void *outlook,
                                      const void *state)
{
    struct owner *owner = keep_controller(owners, pod), bare = identify(pod);
    const char *containers = owner ? keep_text(owners, containers_of(pod)) : "";
    bare.api_version = "v1";
    bare.kind = "Pod";
    owner = owner ? owner : keep(owners, bare, NULL);
    struct replicas *replicas = owner->replicas;
    for (size_t i = 0; replicas && i < RECENT_REPLICAS; i++, replicas = replicas->next)
        if (replicas->containers == containers && replicas->outlook == outlook &&
            replicas->state == state) {
            replicas->pods++;
            return replicas;
        }
    struct arena *own = arena_switch(owners->arena);
    replicas = ARENA_NEW(struct replicas);
    arena_switch(own);
    *replicas = (struct replicas){owner, owner->replicas, containers, outlook, state, 1};
    return owner->replicas = replicas;
}

/* A dump often lacks the ReplicaSets and Jobs. They are named after their controller. */
static const struct owner *controller_of(const struct owners *owners, const struct owner *owner)
{
    const char *dash = strrchr(owner->name, '-');
    const char *kind = text_is(owner->kind, "ReplicaSet") ? "Deployment"
                       : text_is(owner->kind, "Job")      ? "CronJob"
                                                          : NULL;
    if (owner->is_read || !dash || !kind)
        return owner->controller;
    struct arena_mark mark = arena_mark();
    const struct owner *named =
        *find(owners, &(struct owner){owner->namespace, owner->api_version, kind,
                                      text_copy(owner->name, (size_t)(dash - owner->name))});
    arena_rewind(mark);
    return named;
}

const void *owners_outlook(const struct owners *owners, const struct replicas *replicas)
{
    const struct owner *owner = replicas->owner;
    if (!owner->is_read && controller_of(owners, owner))
        owner = controller_of(owners, owner);
    return has_containers(owner, replicas->containers) ? owner->outlook : replicas->outlook;
}

const struct owner *owners_top(const struct owners *owners, const struct owner *owner)
{
    for (size_t i = 0; i < CHAIN_MAX; i++) {
        const struct owner *controller = controller_of(owners, owner);
        if (!controller || !controller->is_read)
            break;
        owner = controller;
    }
    return owner;
}

int owner_compare(const struct owner *a, const struct owner *b)
{
    int order = strcmp(a->namespace, b->namespace);
    order = order ? order : strcmp(a->kind, b->kind);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : strcmp(a->api_version, b->api_version);
}

const char *owner_describe(const struct owner *owner, size_t pods)
{
    const char *count = pods ? text_format(" (%zu pod%s)", pods, pods == 1 ? "" : "s") : "";
    return text_escape(text_format("%s %s%s%s%s", owner->kind, owner->namespace,
                                   *owner->namespace ? "/" : "", owner->name,
                                   text_is(owner->kind, "Pod") && pods == 1 ? "" : count),
                       TITLE_MAX);
}

json_t *owner_to_json(const struct owner *owner, size_t pods)
{
    return json_pack("{ssss++sI}", "namespace", owner->namespace, "owner", owner->kind, "/",
                     owner->name, "pods", (json_int_t)pods);
}
