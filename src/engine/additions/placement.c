/* Where and under what a pod runs: its node selector and its runtime class. */
#include "engine/edit.h"

void add_placement(struct edit *edit, const struct profile *profile)
{
    const char *key;
    json_t *value;
    json_object_foreach (profile->node_selector, key, value)
        if (!json_object_get(member(edit->pod->spec, "nodeSelector"), key))
            patch_set(edit->patch, patch_map(edit->patch, edit->spec, "nodeSelector"), key, value);

    if (*profile->runtime_class && !member(edit->pod->spec, "runtimeClassName"))
        patch_set_text(edit->patch, edit->spec, "runtimeClassName", profile->runtime_class);
}
