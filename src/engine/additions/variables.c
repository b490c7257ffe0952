#include <string.h>

#include "engine/edit.h"

static void add_variable(struct edit *edit, const struct container *container, json_t *variable)
{
    struct container_edit *state = &edit->containers[container->number];
    struct map *names = index_by_name(&state->variables, member(container->json, "env"));
    if (!map_add(names, member_text(variable, "name"), variable))
        return;
    /* `$(NAME)` sees only the variables before it. */
    struct place env = patch_list(edit->patch, edit_container(edit, container), "env");
    if (strstr(member_text(variable, "value"), "$("))
        patch_append(edit->patch, env, variable);
    else
        patch_insert(edit->patch, env, state->variables_added_first++, variable);
}

void add_variables(struct edit *edit, const struct match *match)
{
    LIST_EACH (const struct container, container, &match->containers)
        JSON_EACH (variable, match->profile->env)
            add_variable(edit, container, variable);
}
