/* Before any webhook, the API server gives a pod the global default class, if there is one, and
 * that class's `priority` and `preemptionPolicy`. It looks again after the webhooks, rejects values
 * that differ from the class's, and fills in those that are absent. */
#include "engine/edit.h"

static bool names_its_own(const struct edit *edit)
{
    const struct pod *pod = edit->pod;
    if (!*member_text(pod->spec, "priorityClassName"))
        return false;
    /* On a second call ours has been taken off, so this is another webhook's. */
    return edit->was_mutated ||
           pod_author(pod, (const char *[]){"f:spec", "f:priorityClassName", NULL}) != BY_ADMISSION;
}

static void apply(struct edit *edit, const struct match *match, json_t *name)
{
    (void)match;
    struct map *unused = NULL;
    bool is_first = edit_index(edit, NULL, "priorityClassName", &unused);
    if (is_first && !names_its_own(edit) &&
        patch_set_text(edit->patch, edit->spec, "priorityClassName", json_string_value(name))) {
        patch_remove(edit->patch, edit->spec, "priority");
        patch_remove(edit->patch, edit->spec, "preemptionPolicy");
    }
}

const struct addition addition_priority_class = {apply};
