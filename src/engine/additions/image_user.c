#include "engine/edit.h"
#include "engine/scc.h"

/* A container that came privileged was never stamped. The kubelet refuses a root image under
 * runAsNonRoot, and SCC admission puts that back while a user remains, so both go. */
static void apply(struct edit *edit, const struct match *match, json_t *value)
{
    (void)value;
    LIST_EACH (const struct container, container, &match->containers) {
        if (!match->profile->add[ADDITION_PRIVILEGE] ||
            !edit->containers[container->number].made_privileged ||
            !scc_stamped_user(edit->pod, container))
            continue;
        const struct place *context = edit_container(edit, container, "securityContext");
        patch_remove(edit->patch, context, "runAsUser");
        if (member_true(pod_security_context(edit->pod, container), "runAsNonRoot"))
            patch_remove(edit->patch, context, "runAsNonRoot");
    }
}

const struct addition addition_image_user = {apply};
