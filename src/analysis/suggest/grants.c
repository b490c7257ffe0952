/* A grant allows each of its rules to each of its images. So each image has a draft of its own, as
 * has each set of images that share a field of the pod, and drafts join only if they are alike. */
#include "analysis/suggest/grants.h"

#include <stdlib.h>

#include "analysis/holders.h"
#include "base/arena.h"
#include "base/text.h"
#include "engine/gpu.h"

struct draft {
    json_t *whom;    /* namespace, account, images, container */
    bool covers_pod; /* joined with another, it would admit a pod that mixes their images */
    rule_set rules;
    rule_set unlisted;             /* with a violation that no list can name */
    struct map *items[RULE_COUNT]; /* sets; NULL where the rule has none */
    struct map writable_paths;
};

static json_t *sorted_json(const struct map *set)
{
    struct list texts = map_sorted_keys(set);
    return texts.count ? texts_to_json(&texts) : NULL;
}

static struct map *watchers_of(struct suggestion *suggestion, const char *namespace)
{
    if (!map_get(&suggestion->watchers, namespace))
        map_put(&suggestion->watchers, namespace, ARENA_NEW(struct map));
    return map_get(&suggestion->watchers, namespace);
}

static void add_to_draft(struct suggestion *suggestion, const char *key, const json_t *whom,
                         const struct holder *holder)
{
    struct draft *draft = map_get(&suggestion->drafts, key);
    if (!draft) {
        draft = ARENA_NEW(struct draft);
        draft->whom = json_deep_copy(whom);
        map_put(&suggestion->drafts, key, draft);
    }
    if (holder->watcher)
        set_keep(watchers_of(suggestion, member_text(whom, "namespace")), holder->watcher);
    LIST_EACH (const struct violation, violation, &holder->violations) {
        draft->rules |= RULE_BIT(violation->rule);
        draft->unlisted |= violation->item ? 0 : RULE_BIT(violation->rule);
        draft->covers_pod |= !violation->container;
        if (!violation->item)
            continue;
        if (!draft->items[violation->rule])
            draft->items[violation->rule] = ARENA_NEW(struct map);
        set_keep(draft->items[violation->rule], violation->item);
        if (violation->writable)
            set_keep(&draft->writable_paths, violation->item);
    }
}

struct list grants_draft(struct suggestion *suggestion, const char *namespace,
                         const struct decision *decision)
{
    struct list obstacles = {0};
    struct list holders = holders_find(
        &(struct holders_query){namespace, decision, suggestion->least_mode, suggestion->any_image},
        &obstacles);
    LIST_EACH (const struct holder, holder, &holders) {
        const json_t *whom =
            json_pack("{sssssO*ss*}", "namespace", namespace, "account", pod_account(decision->pod),
                      "images", holder->images, "container", holder->container);
        const char *key = json_to_line(whom);
        struct arena *own = arena_switch(suggestion->arena);
        add_to_draft(suggestion, key, whom, holder);
        arena_switch(own);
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

static json_t *ports_to_json(const struct map *ports)
{
    struct map padded = {0};
    LIST_EACH (const char, port, &ports->values)
        set_add(&padded, text_format("%5s", port));
    json_t *array = json_array();
    struct list sorted = map_sorted_keys(&padded);
    LIST_EACH (const char, port, &sorted)
        json_array_append_new(array, json_integer(strtol(port, NULL, 10)));
    return array;
}

static json_t *items_to_json(const struct draft *draft, enum rule_id rule)
{
    if (rule == RULE_HOST_PATH)
        return paths_to_json(draft);
    return rule == RULE_HOST_PORTS ? ports_to_json(draft->items[rule])
                                   : sorted_json(draft->items[rule]);
}

/* All but the name and the images. */
static json_t *draft_to_grant(const struct draft *draft)
{
    struct list rules = rule_set_names(draft->rules);
    json_t *grant = json_pack("{sns[O]s[O]so}", "name", "namespaces",
                              member(draft->whom, "namespace"), "serviceAccounts",
                              member(draft->whom, "account"), "allow", texts_to_json(&rules));
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (draft->items[rule] && !(draft->unlisted & RULE_BIT(rule)))
            json_object_set_new(grant, grant_list_keys[rule], items_to_json(draft, rule));
    if (member(draft->whom, "container"))
        json_object_set_new(grant, "containers",
                            json_pack("[O]", member(draft->whom, "container")));
    return grant;
}

json_t *grants_write(const struct suggestion *suggestion)
{
    struct map joinable = {0};
    json_t *grants = json_array();
    struct list keys = map_sorted_keys(&suggestion->drafts);
    LIST_EACH (const char, key, &keys) {
        const struct draft *draft = map_get(&suggestion->drafts, key);
        json_t *grant = draft_to_grant(draft), *images = member(draft->whom, "images");
        const char *likeness = draft->covers_pod || !images ? key : json_to_line(grant);
        if (!map_add(&joinable, likeness, grant)) {
            json_array_extend(member(map_get(&joinable, likeness), "images"), images);
            continue;
        }
        json_object_set_new(grant, "images", json_copy(images));
        json_array_append_new(grants, grant);
    }
    return grants;
}

json_t *grants_write_profile(const struct suggestion *suggestion, const char *namespace)
{
    return json_pack("{sns{s[s]ssso}s{s[{ssss}]}}", "name", "match", "namespaces", namespace,
                     "containers", "all", "images",
                     sorted_json(map_get(&suggestion->watchers, namespace)), "add", "env", "name",
                     VISIBLE_DEVICES, "value", "all");
}
