#include "engine/env_offsets.h"

#include <stdlib.h>
#include <string.h>

#include "engine/rules/gpu_variables.h"

/* A container's name, and a number. An entry is looked up and read for each violation. */
#define ENTRY_MAX 80

struct map env_offsets_read(const struct pod *pod)
{
    struct map offsets = {0};
    struct list entries =
        text_split(member_text(pod_annotations(pod), ANNOTATION_ENV_OFFSETS), ',');
    LIST_EACH (const char, entry, &entries)
        if (strlen(entry) <= ENTRY_MAX && strchr(entry, '='))
            map_put(&offsets, text_copy(entry, strcspn(entry, "=")), entry);
    return offsets;
}

size_t env_offset_of(const struct map *offsets, const struct container *container)
{
    bool may_be_named = strnlen(container->name, ENTRY_MAX) < ENTRY_MAX;
    const char *entry = may_be_named ? map_get(offsets, container->name) : NULL;
    return entry ? strtoul(strchr(entry, '=') + 1, NULL, 10) : 0;
}

static bool could_be_named(struct edit *edit, const struct container *container, size_t first)
{
    JSON_EACH (variable, member(container->json, "env"))
        if (variable_at >= first && gpu_variable_opens_devices(edit->scope->policy, variable))
            return scope_mode(edit->scope, RULE_GPU_BYPASS) != MODE_IGNORE;
    return false;
}

void env_offsets_record(struct edit *edit)
{
    struct map offsets = env_offsets_read(edit->pod);
    bool moved = false;
    POD_EACH_CONTAINER (container, edit->pod) {
        size_t added = edit->containers[container->number].variables_added_first;
        if (!added || !could_be_named(edit, container, added))
            continue;
        map_put(&offsets, container->name,
                text_format("%s=%zu", container->name, added + env_offset_of(&offsets, container)));
        moved = true;
    }
    if (moved)
        edit_annotate(edit, ANNOTATION_ENV_OFFSETS, text_join(&offsets.values, ","));
}
