#include "engine/mutate.h"

#include "base/arena.h"
#include "engine/edit.h"

/* All annotations of a pod share 256 KiB. */
#define SKIPPED_ANNOTATION_MAX (4 * KIB)

static void begin(struct edit *edit, const struct scope *scope, const struct pod *pod)
{
    const char *pointer = "";
    for (const char *const *key = pod->kind->template_keys; *key; key++)
        pointer = text_format("%s/%s", pointer, *key);
    *edit = (struct edit){
        .scope = scope,
        .pod = pod,
        .patch = &edit->result.patch,
        .root = {pod->json, pointer},
        .containers = arena_alloc(pod->containers.count * sizeof(struct container_edit)),
        .grants = {scope, pod},
    };
    edit->spec = place_member(edit->root, "spec");
}

static void annotate(struct edit *edit, const char *key, const char *value)
{
    struct place metadata = patch_map(edit->patch, edit->root, "metadata");
    patch_set_text(edit->patch, patch_map(edit->patch, metadata, "annotations"), key, value);
}

static void apply(struct edit *edit, const struct match *match)
{
    edit->patch->cause = match->profile->name;
    add_variables(edit, match);
    add_privilege(edit, match);
    add_mounts(edit, match);
    add_tolerations(edit, match->profile);
    add_placement(edit, match->profile);
    add_pull_secrets(edit, match->profile);
    list_add(&edit->result.profiles, match->profile->name);
    if (edit->notes)
        list_add(edit->notes, text_format("profile \"%s\" applies", match->profile->name));
}

static void skip(struct edit *edit, const struct profile *profile, const char *reason,
                 struct list *reasons)
{
    const char *warning = text_format("profile \"%s\" is skipped: %s", profile->name, reason);
    list_add(&edit->result.skipped, profile->name);
    list_add(&edit->result.warnings, warning);
    list_add(reasons, text_format("%s: %s", profile->name, reason));
    if (edit->notes)
        list_add(edit->notes, warning);
}

struct mutation mutate_new_pod(const struct scope *scope, const struct pod *pod, struct list *notes)
{
    struct edit edit;
    begin(&edit, scope, pod);
    edit.notes = notes;

    rename_resources(&edit);
    struct list matches = match_profiles(&edit);
    add_account(&edit, &matches);
    struct list reasons = {0};
    LIST_EACH (const struct match, match, &matches) {
        const char *reason = vet_profile(&edit, match, pod_account(pod));
        if (reason)
            skip(&edit, match->profile, reason, &reasons);
        else
            apply(&edit, match);
    }
    hide_gpus(&edit, NULL);

    edit.patch->cause = "gpugate";
    if (edit.patch->operations)
        annotate(&edit, ANNOTATION_PROFILES, text_join(&edit.result.profiles, ","));
    if (reasons.count)
        annotate(&edit, ANNOTATION_SKIPPED,
                 text_escape(text_join(&reasons, "; "), SKIPPED_ANNOTATION_MAX));
    return edit.result;
}

struct mutation mutate_new_containers(const struct scope *scope, const struct pod *pod,
                                      const struct pod *old)
{
    struct edit edit;
    begin(&edit, scope, pod);
    hide_gpus(&edit, old);
    return edit.result;
}
