#include "analysis/holders.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "engine/gpu.h"

#define PORT_MAX 65535

struct search {
    const struct holders_query *query;
    const struct pod *pod;
    struct list holders;
    struct list *obstacles;
    const char *unnamable; /* what stands in the way of every grant for this pod, or NULL */
};

static bool is_literal(const char *text)
{
    return *text && *text != '\n' && !strchr(text, '*') && !strstr(text, TEXT_NUL);
}

static bool is_name(const char *text, const char *punctuation)
{
    const char *allowed = text_format("abcdefghijklmnopqrstuvwxyz0123456789%s", punctuation);
    return *text && !text[strspn(text, allowed)] && !strchr(punctuation, *text) &&
           !strchr(punctuation, text[strlen(text) - 1]);
}

static const char *find_unnamable(const char *namespace, const struct pod *pod)
{
    if (!pod)
        return "a claim";
    if (!*namespace)
        return "the namespaces that use it";
    if (!is_name(namespace, "-"))
        return text_format("namespace %s", text_quote(namespace));
    if (!is_name(pod_account(pod), "-."))
        return text_format("service account %s", text_quote(pod_account(pod)));
    return NULL;
}

static const char *find_item_obstacle(const struct violation *violation)
{
    const char *item = violation->item;
    if (violation->is_absolute)
        return "what is refused under every policy";
    /* This pod tolerates every taint, so a wildcard is exact. */
    if (!item || (violation->rule == RULE_TOLERATION && !violation->allowance))
        return NULL;
    long port = violation->rule == RULE_HOST_PORTS ? strtol(item, NULL, 10) : 1;
    if (!is_literal(item) || (violation->rule == RULE_HOST_PATH && *item != '/') || port < 1 ||
        port > PORT_MAX)
        return text_format("%s %s", grant_list_nouns[violation->rule], text_quote(item));
    return NULL;
}

/* A field of the pod is covered only by a grant that covers all of its images. */
static void add_holder(struct search *search, const struct container *container,
                       struct holder holder)
{
    if (holder.violations.count == 0)
        return;
    struct map images = {0};
    if (container && (holder.watcher || !search->query->any_image))
        set_add(&images, container->image);
    else if (search->pod && !search->query->any_image)
        POD_EACH_CONTAINER (each, search->pod)
            set_add(&images, each->image);
    LIST_EACH (const struct violation, violation, &holder.violations)
        if (violation->image && !search->query->any_image)
            set_add(&images, violation->image);
    const char *obstacle = search->unnamable;
    struct list sorted = map_sorted_keys(&images);
    LIST_EACH (const char, image, &sorted)
        if (!obstacle && !is_literal(image))
            obstacle = *image ? text_format("image %s", text_quote(image))
                              : "the image that is left out (see --any-image)";
    if (!obstacle && holder.container && !is_literal(holder.container))
        obstacle = container_describe(container);

    struct holder *added = ARENA_NEW(struct holder);
    *added = (struct holder){sorted.count ? texts_to_json(&sorted) : NULL, holder.container,
                             holder.watcher};
    LIST_EACH (const struct violation, violation, &holder.violations) {
        const char *why = obstacle ? obstacle : find_item_obstacle(violation);
        if (why)
            list_add(search->obstacles,
                     text_format("no grant for %s is suggested, as none can name %s exactly",
                                 rule_names[violation->rule], why));
        else
            list_add(&added->violations, violation);
    }
    if (added->violations.count)
        list_add(&search->holders, added);
}

/* `violations` has a list for each container. Names are easily changed, so a grant lists one only
 * where containers of one image need different things. */
static void add_containers(struct search *search, const struct list *violations)
{
    struct map needs = {0}, mixed = {0}; /* by image */
    POD_EACH_CONTAINER (container, search->pod) {
        const char *image = search->query->any_image ? "" : container->image;
        struct buffer need = {0};
        LIST_EACH (const struct violation, violation, &violations[container->number])
            buffer_format(&need, "%d %s\n", violation->rule,
                          violation->item ? violation->item : "");
        if (!map_add(&needs, image, buffer_text(&need)) &&
            !text_is(map_get(&needs, image), buffer_text(&need)))
            set_add(&mixed, image);
    }
    POD_EACH_CONTAINER (container, search->pod) {
        bool is_mixed = map_get(&mixed, search->query->any_image ? "" : container->image) != NULL;
        add_holder(search, container,
                   (struct holder){.container = is_mixed ? container->name : NULL,
                                   .violations = violations[container->number]});
    }
}

/* Only their images know which containers need to see every GPU. These are the node agents that
 * NVIDIA ships so, and whatever else speaks to the kubelet about devices. */
static bool watches_gpus(const struct container *container, const struct map *kubelet_volumes)
{
    static const char *const images[] = {"k8s-device-plugin", "gpu-feature-discovery", "dcgm",
                                         NULL};
    for (const char *const *image = images; *image; image++)
        if (strstr(container->image, *image))
            return true;
    JSON_EACH (mount, member(container->json, "volumeMounts"))
        if (map_get(kubelet_volumes, member_text(mount, "name")))
            return true;
    return false;
}

/* Each will have a violation, once a profile gives it the variable. */
static void add_watchers(struct search *search)
{
    struct map kubelet_volumes = {0};
    JSON_EACH (volume, member(search->pod->spec, "volumes")) {
        const char *path = member_text(member(volume, "hostPath"), "path");
        if (strstr(path, "/device-plugins") || strstr(path, "/pod-resources"))
            set_add(&kubelet_volumes, member_text(volume, "name"));
    }
    LIST_EACH (const struct container, container, &search->query->decision->hidden) {
        if (!watches_gpus(container, &kubelet_volumes))
            continue;
        struct violation *violation = ARENA_NEW(struct violation);
        *violation = (struct violation){RULE_GPU_BYPASS, container, .item = VISIBLE_DEVICES};
        struct holder holder = {.watcher = container->image};
        list_add(&holder.violations, violation);
        add_holder(search, container, holder);
    }
}

struct list holders_find(const struct holders_query *query, struct list *obstacles)
{
    const struct pod *pod = query->decision->pod;
    struct search search = {query, pod, {0}, obstacles, find_unnamable(query->namespace, pod)};
    struct holder whole = {0};
    struct list *by_container =
        pod ? arena_alloc(pod->containers.count * sizeof *by_container) : NULL;
    LIST_EACH (const struct violation, violation, &query->decision->violations)
        if (violation->mode >= query->least_mode)
            list_add(pod && violation->container ? &by_container[violation->container->number]
                                                 : &whole.violations,
                     violation);
    add_holder(&search, NULL, whole);
    if (pod) {
        add_containers(&search, by_container);
        add_watchers(&search);
    }
    return search.holders;
}
