#include "engine/hide.h"

#include "engine/gpu.h"

static bool is_void(const json_t *variable)
{
    return text_is(member_text(variable, "name"), VISIBLE_DEVICES) &&
           text_is(member_text(variable, "value"), "void");
}

void hide_take_back(struct edit *edit)
{
    const struct map *ours = edit_listed(edit, ANNOTATION_HIDDEN);
    edit->patch->cause = setting_keys[SETTING_HIDE_GPUS];
    POD_EACH_CONTAINER (container, edit->pod) {
        if (!map_get(ours, container->name) || !gpu_is_requested(edit->scope->policy, container))
            continue;
        const json_t *env = member(container->json, "env");
        for (size_t i = json_array_size(env); i-- > 0;)
            if (is_void(json_array_get(env, i)))
                patch_remove_item(edit->patch, edit_container(edit, container, "env"), i);
        /* Even with none to remove: a profile may add one, which a second call must leave. */
        edit->revealed = true;
    }
}

/* The pod's own variable wins over the device plugin's. */
static void warn_if_blind(struct edit *edit, const struct container *container)
{
    const json_t *own = container_variable(container, VISIBLE_DEVICES);
    if (own && !member(own, "valueFrom") && (is_void(own) || !*member_text(own, "value")) &&
        !container_is_privileged(container))
        list_add(&edit->decision->notices,
                 text_format("%s requests a GPU but will not see it, as it sets " VISIBLE_DEVICES
                             " to %s. Remove the variable.",
                             container_describe(container), is_void(own) ? "void" : "nothing"));
}

/* A passthrough GPU is named after its model, and cannot be told from a network card. */
static void warn_if_unknown(struct edit *edit, const struct container *container)
{
    const struct policy *policy = edit->scope->policy;
    struct list names = container_resource_names(container);
    LIST_EACH (const char, name, &names)
        if (text_starts(name, "nvidia.com/") && container_amount(container, name) > 0 &&
            !gpu_is_wanted(policy, edit->pod, container)) {
            list_add(&edit->decision->notices,
                     text_format("%s is hidden from the GPUs, as %s is not known to be one. If it "
                                 "is, ask an admin to list it in gpuResources.",
                                 container_describe(container), text_quote(name)));
            return;
        }
}

void hide_gpus(struct edit *edit)
{
    struct map old_containers = edit->old ? pod_containers_by_name(edit->old) : (struct map){0};
    json_t *hidden = NULL;
    edit->patch->cause = setting_keys[SETTING_HIDE_GPUS];
    POD_EACH_CONTAINER (container, edit->pod) {
        const struct policy *policy = edit->scope->policy;
        if (container_variable(container, VISIBLE_DEVICES)) {
            if (!edit->old && gpu_is_requested(policy, container))
                warn_if_blind(edit, container);
        } else if (scope_may_set(edit->scope, SETTING_HIDE_GPUS) &&
                   !gpu_is_requested(policy, container) &&
                   scope_is_on(edit->scope, SETTING_HIDE_GPUS)) {
            hidden =
                hidden ? hidden : json_pack("{ssss}", "name", VISIBLE_DEVICES, "value", "void");
            edit->patch->restores = map_get(&old_containers, container->name) != NULL;
            if (patch_append(edit->patch, edit_container(edit, container, "env"), hidden))
                list_add(&edit->decision->hidden, container);
            if (!edit->old)
                warn_if_unknown(edit, container);
        }
    }
    edit->patch->restores = false;
}

void hide_record(struct edit *edit)
{
    if (edit->decision->hidden.count == 0 && !edit->revealed)
        return;
    struct map *earlier = edit_listed(edit, ANNOTATION_HIDDEN);
    LIST_EACH (const struct container, container, &edit->decision->hidden)
        set_add(earlier, container->name);
    /* The API server has yet to reject a name that is used twice, or would not split back. */
    struct map with_gpu = {0};
    POD_EACH_CONTAINER (container, edit->pod)
        if (gpu_is_requested(edit->scope->policy, container))
            set_add(&with_gpu, container->name);
    struct list names = {0};
    POD_EACH_CONTAINER (container, edit->pod)
        if (map_get(earlier, container->name) && !map_get(&with_gpu, container->name) &&
            !strpbrk(container->name, ", \t\n\v\f\r"))
            list_add(&names, container->name);
    edit_annotate(edit, ANNOTATION_HIDDEN, text_join(&names, ","));
}
