#include "engine/edit.h"

static void make_privileged(struct edit *edit, const struct container *container)
{
    const json_t *own = pod_security_context(edit->pod, container);
    const struct place *context = edit_container(edit, container, "securityContext");
    if (!member(own, "privileged")) {
        patch_set(edit->patch, context, "privileged", json_true());
        edit->containers[container->number].made_privileged = true;
    }

    /* The API server rejects a privileged container that says this, and SCC admission stamps it. */
    const json_t *escalation = member(own, "allowPrivilegeEscalation");
    if (member_true(own, "privileged") && json_is_false(escalation))
        patch_remove(edit->patch, context, "allowPrivilegeEscalation");
}

static void apply(struct edit *edit, const struct match *match, json_t *value)
{
    (void)value;
    LIST_EACH (const struct container, container, &match->containers)
        make_privileged(edit, container);
}

static const char *obstacle(struct edit *edit, const json_t *value)
{
    (void)value;
    return pod_is_windows(edit->pod) ? "a Windows pod cannot be privileged" : NULL;
}

const struct addition addition_privilege = {apply, obstacle};
