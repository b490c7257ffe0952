/* Each row of MATCH_TABLE has a test here. It returns why the profile does not match, or NULL, and
 * may narrow the containers. `value` is NULL where the profile leaves the key out. */
#include "engine/match.h"

#include "base/arena.h"
#include "base/glob.h"
#include "engine/gpu.h"
#include "k8s/placement.h"

/* The reason is put into words only for someone who will read it. */
#define MISMATCH(edit, ...) ((edit)->notes ? text_format(__VA_ARGS__) : "")

static const char *joined(const struct node *list, const char *separator)
{
    struct list texts = {0};
    LIST_EACH (const struct node, item, &list->items)
        list_add(&texts, item->text);
    return text_join(&texts, separator);
}

static bool any_matches(const struct node *patterns, const char *text)
{
    LIST_EACH (const struct node, pattern, &patterns->items)
        if (glob_match(pattern->text, text))
            return true;
    return false;
}

static const char *test_namespaces(struct edit *edit, struct match *match, const struct node *value)
{
    if (!value || scope_membership(edit->scope, match->profile->namespaces) != OUTSIDE)
        return NULL;
    return MISMATCH(edit, "namespace %s is not among [%s]",
                    text_quote(edit->scope->facts->namespace),
                    namespaces_describe(match->profile->namespaces));
}

static const char *test_labels(struct edit *edit, struct match *match, const struct node *value)
{
    (void)match;
    if (!value)
        return NULL;
    const json_t *labels = pod_labels(edit->pod);
    LIST_EACH (const struct pair, label, &value->pairs.values)
        if (!member_exists(labels, label->key->text) ||
            !glob_match(label->value->text, member_text(labels, label->key->text)))
            return MISMATCH(edit, "the pod lacks the label %s=%s", label->key->text,
                            label->value->text);
    return NULL;
}

static const char *test_node_labels(struct edit *edit, struct match *match,
                                    const struct node *value)
{
    (void)match;
    if (!value)
        return NULL;
    LIST_EACH (const struct pair, label, &value->pairs.values)
        if (!pod_is_confined_to(edit->pod, label->key->text, label->value->text))
            return MISMATCH(edit, "no nodeSelector%s confines the pod to %s=%s",
                            edit->pod->kind->traits & KIND_LOSES_AFFINITY ? ""
                                                                          : " or required affinity",
                            label->key->text, label->value->text);
    return NULL;
}

static const char *test_unless_node_labels(struct edit *edit, struct match *match,
                                           const struct node *value)
{
    if (!value)
        return NULL;
    struct list keys = node_texts(node_get(match->profile->origin, "match"), "unlessNodeLabels");
    const char *key = pod_confining_key(edit->pod, &keys);
    if (!key && scope_may_set(edit->scope, SETTING_POOL) &&
        gpu_pod_has_any(edit->scope->policy, edit->pod))
        MEMBER_EACH (pooled, values, scope_setting(edit->scope, SETTING_POOL))
            if (glob_match_any(&keys, pooled) && scope_would_enforce(edit->scope, RULE_GPU_POOL))
                key = pooled;
    return key ? MISMATCH(edit, "the pod is confined to nodes with the label %s", key) : NULL;
}

static bool takes(const struct profile *profile, const char *which)
{
    const struct node *value = profile->match[MATCH_CONTAINERS];
    return value && text_is(value->text, which);
}

static const char *test_containers(struct edit *edit, struct match *match, const struct node *value)
{
    bool claiming = value && takes(match->profile, "claiming");
    POD_EACH_CONTAINER (container, edit->pod)
        if (container->role != CONTAINER_EPHEMERAL && (!claiming || container_has_claim(container)))
            list_add(&match->containers, container);
    return match->containers.count ? NULL
           : claiming              ? "no container has a claim"
                                   : "it has no container";
}

static bool requests(const struct edit *edit, const struct container *container,
                     const struct node *patterns)
{
    if (!patterns)
        return gpu_is_wanted(edit->scope->policy, edit->pod, container);
    struct list names = container_resource_names(container);
    LIST_EACH (const char, name, &names)
        if (any_matches(patterns, name) && container_amount(container, name) > 0)
            return true;
    return false;
}

static bool has_image(const struct edit *edit, const struct container *container,
                      const struct node *patterns)
{
    (void)edit;
    return any_matches(patterns, container->image);
}

/* Returns whether any container is left. */
static bool narrow(const struct edit *edit, struct match *match, const struct node *value,
                   bool (*keeps)(const struct edit *, const struct container *,
                                 const struct node *))
{
    struct list kept = {0};
    LIST_EACH (const struct container, container, &match->containers)
        if (keeps(edit, container, value))
            list_add(&kept, container);
    match->containers = kept;
    return kept.count > 0;
}

static const char *test_resources(struct edit *edit, struct match *match, const struct node *value)
{
    if (takes(match->profile, "all") || (!value && takes(match->profile, "claiming")) ||
        narrow(edit, match, value, requests))
        return NULL;
    return MISMATCH(edit, "no container requests %s", value ? joined(value, " or ") : "a GPU");
}

static const char *test_images(struct edit *edit, struct match *match, const struct node *value)
{
    if (!value || narrow(edit, match, value, has_image))
        return NULL;
    return MISMATCH(edit, "no such container has an image among [%s]", joined(value, ", "));
}

#define MATCH_TEST(id, function, ...) test_##function,
static const char *(*const tests[])(struct edit *, struct match *,
                                    const struct node *) = {MATCH_TABLE(MATCH_TEST)};

static const char *mismatch(struct edit *edit, struct match *match, enum match_id left_out)
{
    const struct profile *profile = match->profile;
    for (enum match_id id = 0; id < MATCH_COUNT; id++) {
        const char *reason = tests[id](edit, match, id == left_out ? NULL : profile->match[id]);
        if (reason)
            return reason;
    }
    if (glob_match_any(&edit_listed(edit, ANNOTATION_SKIP_PROFILES)->values, profile->name))
        return "the pod declines it with " ANNOTATION_SKIP_PROFILES;
    /* Only now does it matter if the namespace's labels are unknown. */
    if (profile->match[MATCH_NAMESPACES] && !scope_is_in(edit->scope, profile->namespaces))
        return "";
    return NULL;
}

static struct list find_matches(struct edit *edit, enum match_id left_out)
{
    struct list matches = {0};
    struct list profiles =
        edit->notes ? edit->scope->policy->profiles : scope_profiles(edit->scope);
    LIST_EACH (const struct profile, profile, &profiles) {
        struct match match = {profile};
        const char *reason = mismatch(edit, &match, left_out);
        if (reason) {
            EDIT_NOTE(edit, "profile \"%s\" does not match: %s", profile->name, reason);
            continue;
        }
        struct match *kept = ARENA_NEW(struct match);
        *kept = match;
        list_add(&matches, kept);
    }
    return matches;
}

struct list match_profiles(struct edit *edit)
{
    return find_matches(edit, MATCH_COUNT);
}

struct list match_profiles_of_result(struct scope *scope, const struct pod *pod)
{
    struct decision unused = {.pod = pod};
    struct edit edit = edit_begin(scope, &unused);
    return find_matches(&edit, MATCH_UNLESS_NODE_LABELS);
}
