#include "engine/edit.h"

/* A container that drops a capability by name has chosen; one that drops ALL has not. */
static void apply(struct edit *edit, const struct match *match, json_t *names)
{
    LIST_EACH (const struct container, container, &match->containers) {
        const struct place *context = edit_container(edit, container, "securityContext");
        JSON_EACH (name, names) {
            const json_t *own = member(pod_security_context(edit->pod, container), "capabilities");
            if (!json_holds(member(own, "add"), name) && !json_holds(member(own, "drop"), name))
                patch_append(edit->patch,
                             place_member(place_member(context, "capabilities"), "add"), name);
        }
    }
}

static const char *obstacle(struct edit *edit, const json_t *names)
{
    return json_array_size(names) && pod_is_windows(edit->pod)
               ? "a Windows pod cannot have capabilities"
               : NULL;
}

const struct addition addition_capabilities = {apply, obstacle};
