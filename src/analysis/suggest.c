/* A grant allows each of its rules to each of its images. So each image has a draft of its own, as
 * has each set of images that share a field of the pod, and drafts join only if they are alike. */
#include "analysis/suggest.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "engine/gpu.h"

/* Whom a grant is for: a container, or a whole pod. */
struct holder {
    const char *namespace;
    const char *account;
    json_t *images;
    const char *obstacle; /* what no grant can name */
    struct list violations;
};

struct draft {
    struct holder holder;
    bool covers_pod; /* joined with another, it would admit a pod that mixes their images */
    rule_set rules;
    struct map *items[RULE_COUNT]; /* sets; NULL where the rule has none */
    struct map writable_paths;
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

static json_t *sorted_json(const struct map *set)
{
    struct list texts = map_sorted_keys(set);
    return texts.count ? texts_to_json(&texts) : NULL;
}

/* A field of the pod is covered only by a grant that covers all of its images. */
static struct holder *holder_new(const char *namespace, const struct pod *pod,
                                 const struct container *container, bool any_image)
{
    struct map images = {0};
    if (!any_image && container)
        set_add(&images, container->image);
    else if (!any_image)
        POD_EACH_CONTAINER (each, pod)
            set_add(&images, each->image);
    struct holder *holder = ARENA_NEW(struct holder);
    *holder = (struct holder){namespace, pod_account(pod), sorted_json(&images)};
    LIST_EACH (const char, image, &images.values)
        if (!is_literal(image))
            holder->obstacle = text_format("image %s", text_quote(image));
    return holder;
}

static const char *find_obstacle(const struct holder *holder, const struct violation *violation)
{
    const char *item = violation->item;
    if (violation->is_absolute)
        return "what is refused under every policy";
    if (item && (!is_literal(item) || (violation->rule == RULE_HOST_PATH && *item != '/')))
        return text_format("%s %s", grant_list_nouns[violation->rule], text_quote(item));
    if (!violation->field && !is_literal(violation->container->image))
        return text_format("image %s", text_quote(violation->container->image));
    return holder->obstacle;
}

static void keep(struct map *set, const char *text)
{
    if (text && !map_get(set, text))
        set_add(set, text_format("%s", text));
}

static struct map *watchers_of(struct suggestion *suggestion, const char *namespace)
{
    if (!map_get(&suggestion->watchers, namespace))
        map_put(&suggestion->watchers, namespace, ARENA_NEW(struct map));
    return map_get(&suggestion->watchers, namespace);
}

struct addition {
    struct suggestion *suggestion;
    const char *key;
    const struct holder *holder;
};

static void add_to_draft(void *context)
{
    const struct addition *addition = context;
    const struct holder *holder = addition->holder;
    struct draft *draft = map_get(&addition->suggestion->drafts, addition->key);
    if (!draft) {
        draft = ARENA_NEW(struct draft);
        draft->holder =
            (struct holder){text_format("%s", holder->namespace),
                            text_format("%s", holder->account), json_deep_copy(holder->images)};
        map_put(&addition->suggestion->drafts, addition->key, draft);
    }
    LIST_EACH (const struct violation, violation, &holder->violations) {
        draft->rules |= RULE_BIT(violation->rule);
        draft->covers_pod |= !violation->container;
        if (violation->item && !draft->items[violation->rule])
            draft->items[violation->rule] = ARENA_NEW(struct map);
        keep(draft->items[violation->rule], violation->item);
        if (!violation->field)
            keep(watchers_of(addition->suggestion, holder->namespace), violation->container->image);
        keep(&draft->writable_paths, violation->writable ? violation->item : NULL);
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

/* Adds the violation that each such container will have, once a profile gives it the variable.
 * These alone have no field. */
static void add_watchers(const struct decision *decision, struct list *violations)
{
    struct map kubelet_volumes = {0};
    JSON_EACH (volume, member(decision->pod->spec, "volumes")) {
        const char *path = member_text(member(volume, "hostPath"), "path");
        if (strstr(path, "/device-plugins") || strstr(path, "/pod-resources"))
            set_add(&kubelet_volumes, member_text(volume, "name"));
    }
    LIST_EACH (const struct container, container, &decision->hidden) {
        if (!watches_gpus(container, &kubelet_volumes))
            continue;
        struct violation *violation = ARENA_NEW(struct violation);
        *violation = (struct violation){RULE_GPU_BYPASS, container};
        list_add(violations, violation);
    }
}

struct list suggestion_add(struct suggestion *suggestion, const char *namespace,
                           const struct decision *decision)
{
    const struct pod *pod = decision->pod;
    struct list violations = {0};
    LIST_EACH (const struct violation, violation, &decision->violations)
        if (violation->mode >= suggestion->least_mode)
            list_add(&violations, violation);
    add_watchers(decision, &violations);

    struct list obstacles = {0};
    struct map holders = {0};
    if (violations.count == 0)
        return obstacles;
    const char *unnamable = NULL;
    if (!is_name(namespace, "-"))
        unnamable = text_format("namespace %s", text_quote(namespace));
    else if (!is_name(pod_account(pod), "-."))
        unnamable = text_format("service account %s", text_quote(pod_account(pod)));

    LIST_EACH (const struct violation, violation, &violations) {
        const char *key =
            violation->container ? text_format("%zu", violation->container->number) : "";
        if (!map_get(&holders, key))
            map_put(&holders, key,
                    holder_new(namespace, pod, violation->container, suggestion->any_image));
        struct holder *holder = map_get(&holders, key);
        const char *obstacle = unnamable ? unnamable : find_obstacle(holder, violation);
        if (obstacle)
            list_add(&obstacles,
                     text_format("no grant for %s is suggested, as none can name %s exactly",
                                 rule_names[violation->rule], obstacle));
        else
            list_add(&holder->violations, violation);
    }
    LIST_EACH (const struct holder, holder, &holders.values) {
        if (holder->violations.count == 0)
            continue;
        const char *key =
            json_to_line(json_pack("[ssO*]", namespace, holder->account, holder->images));
        arena_visit(suggestion->arena, add_to_draft, &(struct addition){suggestion, key, holder});
    }
    return obstacles;
}

/* With a slash at their ends, the paths below a folder sort directly after it. */
static json_t *paths_to_json(const struct draft *draft)
{
    struct map paths = {0};
    LIST_EACH (const char, path, &draft->items[RULE_HOST_PATH]->values)
        map_put(&paths, text_format("%s%s", path, path[1] ? "/" : ""), path);
    json_t *array = json_array();
    const char *above = NULL, *writable_above = NULL;
    struct list folders = map_sorted_keys(&paths);
    LIST_EACH (const char, folder, &folders) {
        const char *path = map_get(&paths, folder);
        bool writable = map_get(&draft->writable_paths, path) != NULL;
        bool covered = above && text_starts(folder, above);
        if (writable ? writable_above && text_starts(folder, writable_above) : covered)
            continue;
        above = covered ? above : folder;
        writable_above = writable ? folder : writable_above;
        json_array_append_new(
            array, json_pack("{ssso*}", "path", path, "readOnly", writable ? NULL : json_true()));
    }
    return array;
}

/* All but the name and the images. */
static json_t *draft_to_grant(const struct draft *draft)
{
    json_t *allow = json_array();
    json_t *grant = json_pack("{sns[s]s[s]so}", "name", "namespaces", draft->holder.namespace,
                              "serviceAccounts", draft->holder.account, "allow", allow);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        if (draft->rules & RULE_BIT(rule))
            json_array_append_new(allow, json_string(rule_names[rule]));
        if (draft->items[rule])
            json_object_set_new(grant, grant_list_keys[rule],
                                rule == RULE_HOST_PATH ? paths_to_json(draft)
                                                       : sorted_json(draft->items[rule]));
    }
    return grant;
}

/* Numbers the names of one stem, and passes over those that the policy has. */
static json_t *free_name(struct map *taken, json_t *numbers, const char *stem)
{
    json_int_t number = json_integer_value(json_object_get(numbers, stem));
    const char *name;
    do
        name = ++number == 1 ? stem : text_format("%s_%" JSON_INTEGER_FORMAT, stem, number);
    while (!set_add(taken, name));
    json_object_set_new(numbers, stem, json_integer(number));
    return json_string(name);
}

json_t *suggestion_grants(const struct suggestion *suggestion)
{
    struct map taken = {0}, joinable = {0};
    LIST_EACH (const struct grant, grant, &suggestion->policy->grants)
        set_add(&taken, grant->name);

    json_t *grants = json_array(), *numbers = json_object();
    struct list keys = map_sorted_keys(&suggestion->drafts);
    LIST_EACH (const char, key, &keys) {
        const struct draft *draft = map_get(&suggestion->drafts, key);
        json_t *grant = draft_to_grant(draft);
        const char *likeness = draft->covers_pod ? key : json_to_line(grant);
        if (!map_add(&joinable, likeness, grant)) {
            json_array_extend(member(map_get(&joinable, likeness), "images"), draft->holder.images);
            continue;
        }
        json_object_set_new(
            grant, "name",
            free_name(&taken, numbers,
                      text_format("%s.%s", draft->holder.namespace, draft->holder.account)));
        json_object_set_new(grant, "images", json_copy(draft->holder.images));
        json_array_append_new(grants, grant);
    }
    return grants;
}

json_t *suggestion_profiles(const struct suggestion *suggestion)
{
    struct map taken = {0};
    LIST_EACH (const struct profile, profile, &suggestion->policy->profiles)
        set_add(&taken, profile->name);
    json_t *profiles = json_array();
    struct list namespaces = map_sorted_keys(&suggestion->watchers);
    LIST_EACH (const char, namespace, &namespaces)
        json_array_append_new(
            profiles,
            json_pack("{sos{s[s]ssso}s{s[{ssss}]}}", "name",
                      free_name(&taken, json_object(), text_format("%s.sees-gpus", namespace)),
                      "match", "namespaces", namespace, "containers", "all", "images",
                      sorted_json(map_get(&suggestion->watchers, namespace)), "add", "env", "name",
                      VISIBLE_DEVICES, "value", "all"));
    return profiles;
}
