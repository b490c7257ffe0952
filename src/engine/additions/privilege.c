/* OpenShift's SCC admission runs first, and stamps each container with a restricted context. */
#include "engine/edit.h"

static void make_privileged(struct edit *edit, const struct profile *profile,
                            const struct container *container)
{
    struct container_edit *state = &edit->containers[container->number];
    const json_t *own = member(pod_security_context(edit->pod, container), "privileged");
    if (json_is_false(own))
        return;
    struct place context =
        patch_map(edit->patch, edit_container(edit, container), "securityContext");
    if (!own) {
        patch_set(edit->patch, context, "privileged", json_true());
        state->made_privileged = true;
    }

    /* The API server rejects a privileged container that says this. */
    const json_t *escalation = member(context.json, "allowPrivilegeEscalation");
    if (json_is_false(escalation))
        patch_remove(edit->patch, context, "allowPrivilegeEscalation");

    /* A container that came privileged was never stamped, so its user is its author's choice. */
    if (profile->run_as_image_user && state->made_privileged &&
        member(pod_annotations(edit->pod), "openshift.io/scc")) {
        patch_remove(edit->patch, context, "runAsUser");
        patch_remove(edit->patch, context, "runAsNonRoot");
    }
}

void add_privilege(struct edit *edit, const struct match *match)
{
    if (match->profile->privileged)
        LIST_EACH (const struct container, container, &match->containers)
            make_privileged(edit, match->profile, container);
}
