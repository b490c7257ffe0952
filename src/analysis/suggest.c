#include "analysis/suggest.h"

#include <string.h>

#include "base/arena.h"

/* The maps are sets, each of text that it owns. */
struct account_needs {
    const char *namespace;
    const char *account;
    rule_set rules;
    struct map paths;
    struct map writable_paths;
    struct map capabilities;
    struct map images;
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

/* A field of the pod is covered only by a grant that covers all of its images. */
static struct list images_of(const struct pod *pod, const struct violation *violation)
{
    struct list images = {0};
    if (violation->container)
        list_add(&images, violation->container->image);
    else
        POD_EACH_CONTAINER (container, pod)
            list_add(&images, container->image);
    return images;
}

const char *needs_obstacle(const char *namespace, const struct pod *pod,
                           const struct violation *violation, bool any_image)
{
    const char *path = violation->host_path;
    if (!is_name(namespace, "-"))
        return text_format("namespace %s", text_quote(namespace));
    if (!is_name(pod_account(pod), "-."))
        return text_format("service account %s", text_quote(pod_account(pod)));
    if (path && (*path != '/' || !is_literal(path)))
        return text_format("host path %s", text_quote(path));
    if (violation->capability && !is_literal(violation->capability))
        return text_format("capability %s", text_quote(violation->capability));
    struct list images = any_image ? (struct list){0} : images_of(pod, violation);
    LIST_EACH (const char, image, &images)
        if (!is_literal(image))
            return text_format("image %s", text_quote(image));
    return NULL;
}

static void keep(struct map *set, const char *text)
{
    if (text && !map_get(set, text))
        set_add(set, text_format("%s", text));
}

void needs_add(struct needs *needs, const char *namespace, const struct pod *pod,
               const struct violation *violation)
{
    const char *key = text_format("%s.%s", namespace, pod_account(pod));
    struct account_needs *entry = map_get(&needs->accounts, key);
    if (!entry) {
        entry = ARENA_NEW(struct account_needs);
        entry->namespace = text_format("%s", namespace);
        entry->account = text_format("%s", pod_account(pod));
        map_put(&needs->accounts, key, entry);
    }
    entry->rules |= RULE_BIT(violation->rule);
    keep(&entry->paths, violation->host_path);
    keep(&entry->writable_paths, violation->writable ? violation->host_path : NULL);
    keep(&entry->capabilities, violation->capability);
    struct list images = images_of(pod, violation);
    LIST_EACH (const char, image, &images)
        keep(&entry->images, image);
}

static json_t *sorted_json(const struct map *set)
{
    struct list texts = map_sorted_keys(set);
    return texts.count ? texts_to_json(&texts) : NULL;
}

static bool has_ancestor_in(const struct map *paths, const char *path)
{
    for (size_t length = 1; path[length]; length++)
        if ((length == 1 || path[length] == '/') && map_get(paths, text_copy(path, length)))
            return true;
    return false;
}

static json_t *paths_to_json(const struct account_needs *entry)
{
    json_t *array = json_array();
    struct list paths = map_sorted_keys(&entry->paths);
    LIST_EACH (const char, path, &paths) {
        bool writable = map_get(&entry->writable_paths, path) != NULL;
        if (!has_ancestor_in(writable ? &entry->writable_paths : &entry->paths, path))
            json_array_append_new(array, json_pack("{ssso*}", "path", path, "readOnly",
                                                   writable ? NULL : json_true()));
    }
    return paths.count ? array : NULL;
}

json_t *needs_to_grants(const struct needs *needs, const struct policy *policy, bool any_image)
{
    struct map taken = {0};
    LIST_EACH (const struct grant, grant, &policy->grants)
        set_add(&taken, grant->name);

    json_t *grants = json_array();
    struct list keys = map_sorted_keys(&needs->accounts);
    LIST_EACH (const char, key, &keys) {
        const struct account_needs *entry = map_get(&needs->accounts, key);
        const char *name = key;
        for (size_t number = 2; !set_add(&taken, name); number++)
            name = text_format("%s_%zu", key, number);
        json_t *allow = json_array();
        for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
            if (entry->rules & RULE_BIT(rule))
                json_array_append_new(allow, json_string(rule_names[rule]));
        json_array_append_new(grants,
                              json_pack("{sss[s]s[s]soso*so*so*}", "name", name, "namespaces",
                                        entry->namespace, "serviceAccounts", entry->account,
                                        "allow", allow, "hostPaths", paths_to_json(entry),
                                        "capabilities", sorted_json(&entry->capabilities), "images",
                                        any_image ? NULL : sorted_json(&entry->images)));
    }
    return grants;
}
