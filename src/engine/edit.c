#include "engine/edit.h"

#include <string.h>

#include "base/arena.h"

#define ADDITION_ADDRESS(id, file, ...) &addition_##file,
const struct addition *const additions[] = {ADDITION_TABLE(ADDITION_ADDRESS)};

struct edit edit_begin(struct scope *scope, struct decision *decision)
{
    const struct pod *pod = decision->pod;
    bool is_trial = scope && scope->policy->is_trial;
    struct place *root = ARENA_NEW(struct place);
    *root = (struct place){.key = pod->pointer, .json = pod->json};
    return (struct edit){
        .scope = scope,
        .pod = pod,
        .new_containers = pod->containers,
        .additions = UINT64_MAX,
        .mends = is_trial ? 0 : ~(rule_set)0,
        .hides = !is_trial,
        .was_mutated = member(pod_annotations(pod), ANNOTATION_PROFILES) != NULL,
        .had_account = !text_is(pod_account(pod), DEFAULT_ACCOUNT),
        .decision = decision,
        .patch = &decision->patch,
        .grants = {scope, pod},
        .metadata = place_member(root, "metadata"),
        .spec = place_member(root, "spec"),
        .containers = arena_alloc(pod->containers.count * sizeof(struct container_edit)),
    };
}

const struct place *edit_container(const struct edit *edit, const struct container *container,
                                   const char *key)
{
    struct place *item = &edit->containers[container->number].place;
    if (!item->parent)
        *item = (struct place){place_member(edit->spec, container->list_key), NULL,
                               container->index, container->name};
    return place_member(item, key);
}

struct index {
    const char *name;
    struct map map;
};

bool edit_index(struct edit *edit, const struct container *container, const char *name,
                struct map **index)
{
    struct list *kept = container ? &edit->containers[container->number].indexes : &edit->indexes;
    LIST_EACH (struct index, known, kept) {
        *index = &known->map;
        if (text_is(known->name, name))
            return false;
    }
    struct index *made = ARENA_NEW(struct index);
    made->name = name;
    list_add(kept, made);
    *index = &made->map;
    return true;
}

struct map *edit_names(struct edit *edit, const struct container *container, const char *key)
{
    struct map *names = NULL;
    if (edit_index(edit, container, key, &names))
        JSON_EACH (entry, member(container ? container->json : edit->pod->spec, key))
            map_add(names, member_text(entry, "name"), entry);
    return names;
}

void edit_annotate(struct edit *edit, const char *key, const char *value)
{
    edit->patch->cause = CAUSE_GPUGATE;
    if (annotations_have_room(pod_annotations(edit->pod), strlen(key) + strlen(value)))
        patch_set_text(edit->patch, place_member(edit->metadata, "annotations"), key, value);
}

struct map *edit_listed(struct edit *edit, const char *annotation)
{
    struct map *set = NULL;
    if (edit_index(edit, NULL, annotation, &set)) {
        struct list names = text_split(member_text(pod_annotations(edit->pod), annotation), ',');
        LIST_EACH (const char, name, &names)
            set_add(set, name);
    }
    return set;
}
