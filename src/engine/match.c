#include "base/arena.h"
#include "base/glob.h"
#include "engine/edit.h"

static bool requests_any(const struct container *container, const struct list *patterns)
{
    struct list names = container_resource_names(container);
    LIST_EACH (const char, name, &names)
        if (glob_match_any(patterns, name) && container_amount(container, name) > 0)
            return true;
    return false;
}

static struct list requesting_containers(const struct edit *edit, const struct filter *resources)
{
    struct list containers = {0};
    POD_EACH_CONTAINER (container, edit->pod)
        if (resources->given ? requests_any(container, &resources->patterns)
                             : policy_requests_gpu(edit->scope->policy, container))
            list_add(&containers, container);
    return containers;
}

/* The reason is put into words only for someone who will read it. */
#define MISMATCH(edit, ...) ((edit)->notes ? text_format(__VA_ARGS__) : "")

static const char *pod_mismatch(const struct edit *edit, const struct profile *profile)
{
    if (!filter_matches(&profile->namespaces, edit->scope->namespace))
        return MISMATCH(edit, "namespace %s is not among [%s]", text_quote(edit->scope->namespace),
                        text_join(&profile->namespaces.patterns, ", "));
    LIST_EACH (const struct pair, label, profile->labels) {
        const json_t *labels = pod_labels(edit->pod);
        if (!json_object_get(labels, label->key->text) ||
            !glob_match(label->value->text, member_text(labels, label->key->text)))
            return MISMATCH(edit, "the pod lacks the label %s=%s", label->key->text,
                            label->value->text);
    }
    LIST_EACH (const struct pair, label, profile->node_labels)
        if (!pod_is_confined_to(edit->pod, label->key->text, label->value->text))
            return MISMATCH(edit, "no nodeSelector%s confines the pod to %s=%s",
                            edit->pod->kind->loses_node_affinity ? "" : " or required affinity",
                            label->key->text, label->value->text);
    return NULL;
}

static const char *mismatch(const struct edit *edit, const struct list *gpu_containers,
                            const struct list *declined, struct match *match)
{
    const struct profile *profile = match->profile;
    const char *reason = pod_mismatch(edit, profile);
    if (reason)
        return reason;
    if (profile->all_containers)
        match->containers = edit->pod->containers;
    else if (profile->resources.given)
        match->containers = requesting_containers(edit, &profile->resources);
    else
        match->containers = *gpu_containers;
    if (match->containers.count == 0)
        return MISMATCH(edit, "no container requests %s",
                        profile->resources.given ? text_join(&profile->resources.patterns, " or ")
                                                 : "a GPU");
    if (glob_match_any(declined, profile->name))
        return "the pod declines it with " ANNOTATION_SKIP_PROFILES;
    return NULL;
}

struct list match_profiles(struct edit *edit)
{
    struct list gpu_containers = requesting_containers(edit, &(struct filter){0});
    struct list declined =
        text_split(member_text(pod_annotations(edit->pod), ANNOTATION_SKIP_PROFILES), ',');
    struct list matches = {0};
    LIST_EACH (const struct profile, profile, &edit->scope->policy->profiles) {
        struct match match = {.profile = profile};
        const char *reason = mismatch(edit, &gpu_containers, &declined, &match);
        if (!reason) {
            struct match *kept = ARENA_NEW(struct match);
            *kept = match;
            list_add(&matches, kept);
        } else if (edit->notes) {
            list_add(edit->notes,
                     text_format("profile \"%s\" does not match: %s", profile->name, reason));
        }
    }
    return matches;
}
