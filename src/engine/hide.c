/* CUDA images set NVIDIA_VISIBLE_DEVICES=all, and the device plugin overrides that only in
 * containers that request a GPU. */
#include "engine/edit.h"

void hide_gpus(struct edit *edit, const struct pod *old)
{
    if (!edit->scope->settings.hide_gpus)
        return;
    struct map old_containers = old ? pod_containers_by_name(old) : (struct map){0};
    json_t *hidden = json_pack("{ssss}", "name", VISIBLE_DEVICES, "value", "void");
    edit->patch->cause = "hideUnrequestedGPUs";
    POD_EACH_CONTAINER (container, edit->pod)
        if (!map_get(&old_containers, container->name) &&
            !policy_requests_gpu(edit->scope->policy, container) &&
            !container_sets_variable(container, VISIBLE_DEVICES))
            patch_append(edit->patch,
                         patch_list(edit->patch, edit_container(edit, container), "env"), hidden);
}
