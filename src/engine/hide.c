#include "engine/hide.h"

#include "engine/gpu.h"

static bool is_void(const json_t *variable)
{
    return text_is(member_text(variable, "name"), VISIBLE_DEVICES) &&
           text_is(member_text(variable, "value"), "void");
}

/* The pod's own variable wins over the device plugin's. */
static void warn_if_blind(struct edit *edit, const struct container *container)
{
    const json_t *own = container_variable(container, VISIBLE_DEVICES);
    if (own && !member(own, "valueFrom") && (is_void(own) || !*member_text(own, "value")) &&
        !container_is_privileged(container))
        list_add(&edit->decision->notices,
                 text_format("%s requests a GPU but may not see it, as it sets " VISIBLE_DEVICES
                             " to %s. Remove the variable.",
                             container_describe(container), is_void(own) ? "void" : "nothing"));
}

/* A passthrough GPU is named after its model, and cannot be told from a network card. */
static void warn_if_unknown(struct edit *edit, const struct container *container)
{
    const struct policy *policy = edit->scope->policy;
    struct list names = container_resource_names(container);
    LIST_EACH (const char, name, &names)
        if (text_starts(name, "nvidia.com/") && container_amount(container, name) > 0) {
            if (gpu_is_wanted(policy, edit->pod, container))
                return;
            list_add(&edit->decision->notices,
                     text_format("%s is hidden from the GPUs, as %s is not known to be one. If it "
                                 "is, ask an admin to list it in gpuResources.",
                                 container_describe(container), text_quote(name)));
            return;
        }
}

void hide_gpus(struct edit *edit)
{
    const struct policy *policy = edit->scope->policy;
    json_t *hidden = NULL;
    edit->patch->cause = setting_keys[SETTING_HIDE_GPUS];
    LIST_EACH (const struct container, container, &edit->new_containers) {
        if (container_variable(container, VISIBLE_DEVICES)) {
            if (gpu_is_requested(policy, container))
                warn_if_blind(edit, container);
        } else if (scope_may_set(edit->scope, SETTING_HIDE_GPUS) &&
                   !gpu_is_requested(policy, container) &&
                   scope_is_on(edit->scope, SETTING_HIDE_GPUS)) {
            hidden =
                hidden ? hidden : json_pack("{ssss}", "name", VISIBLE_DEVICES, "value", "void");
            patch_append(edit->patch, edit_container(edit, container, "env"), hidden);
            list_add(&edit->decision->hidden, container);
            warn_if_unknown(edit, container);
        }
    }
}
