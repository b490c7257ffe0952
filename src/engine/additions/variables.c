#include <string.h>

#include "engine/edit.h"

static void add(struct edit *edit, const struct container *container, json_t *variable)
{
    struct container_edit *state = &edit->containers[container->number];
    if (!map_add(edit_names(edit, container, "env"), member_text(variable, "name"), variable))
        return;
    /* `$(NAME)` sees only the variables before it. */
    const struct place *env = edit_container(edit, container, "env");
    if (strstr(member_text(variable, "value"), "$("))
        patch_append(edit->patch, env, variable);
    else
        patch_insert(edit->patch, env, state->variables_added_first++, variable);
}

static void apply(struct edit *edit, const struct match *match, json_t *variables)
{
    const struct map *kept = edit_listed(edit, ANNOTATION_KEEP_IMAGE_ENV);
    JSON_EACH (variable, variables) {
        const char *name = member_text(variable, "name");
        if (map_get(kept, name))
            EDIT_NOTE(edit, "profile \"%s\" does not add %s: the pod keeps its image's with %s",
                      match->profile->name, name, ANNOTATION_KEEP_IMAGE_ENV);
        else
            LIST_EACH (const struct container, container, &match->containers)
                add(edit, container, variable);
    }
}

const struct addition addition_variables = {apply};
