/* Restricted judges every container, so each gets this, whichever the profile matched. It does not
 * go on the pod, so that a privileged container is left as it is. */
#include "engine/edit.h"

/* With runAsNonRoot alone the kubelet would not start a root image, as most GPU images are. This is
 * the user of most images that have one. A pod that sets runAsNonRoot itself keeps its image's. */
#define USER 1000

static const json_t *setting_of(const struct pod *pod, const struct container *container,
                                const char *key)
{
    const json_t *own = member(pod_security_context(pod, container), key);
    return own ? own : member(pod_security_context(pod, NULL), key);
}

static void fill_user(struct edit *edit, const struct container *container,
                      const struct place *context)
{
    const json_t *user = setting_of(edit->pod, container, "runAsUser");
    if (setting_of(edit->pod, container, "runAsNonRoot") || (user && !json_integer_value(user)))
        return;
    patch_set(edit->patch, context, "runAsNonRoot", json_true());
    if (!user && !pod_is_windows(edit->pod))
        patch_set(edit->patch, context, "runAsUser", json_integer(USER));
}

static void fill_linux(struct edit *edit, const struct container *container,
                       const struct place *context)
{
    const json_t *own = pod_security_context(edit->pod, container);
    const json_t *capabilities = member(own, "capabilities");
    /* The API server rejects the two together. */
    if (!member(own, "allowPrivilegeEscalation") &&
        !json_holds_text(member(capabilities, "add"), "CAP_SYS_ADMIN"))
        patch_set(edit->patch, context, "allowPrivilegeEscalation", json_false());
    if (json_array_size(member(capabilities, "drop")) == 0)
        patch_append(edit->patch, place_member(place_member(context, "capabilities"), "drop"),
                     json_string("ALL"));
    if (!setting_of(edit->pod, container, "seccompProfile"))
        patch_set_text(edit->patch, place_member(context, "seccompProfile"), "type",
                       "RuntimeDefault");
}

static void apply(struct edit *edit, const struct match *match, json_t *value)
{
    (void)match, (void)value;
    LIST_EACH (const struct container, container, &edit->new_containers) {
        const struct place *context = edit_container(edit, container, "securityContext");
        if (container_is_privileged(container))
            continue;
        fill_user(edit, container, context);
        if (!pod_is_windows(edit->pod))
            fill_linux(edit, container, context);
    }
}

const struct addition addition_restricted_defaults = {apply, .only_restricts = true};
