#include "engine/edit.h"

#include <string.h>

#include "base/arena.h"

#define ADDITION_ADDRESS(id, file, ...) &addition_##file,
const struct addition *const additions[] = {ADDITION_TABLE(ADDITION_ADDRESS)};

struct edit edit_begin(struct scope *scope, struct decision *decision, const struct pod *old)
{
    const struct pod *pod = decision->pod;
    struct place *root = ARENA_NEW(struct place);
    *root = (struct place){.key = pod->pointer, .json = pod->json, .old = old ? old->json : NULL};
    return (struct edit){
        .scope = scope,
        .pod = pod,
        .old = old,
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
    const struct place *list = place_member(edit->spec, container->list_key);
    return place_member(place_item(list, container->index), key);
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
    edit->patch->cause = "gpugate";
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
