#include "engine/templates.h"

#include <string.h>

#include "engine/match.h"
#include "engine/mutate.h"
#include "k8s/fields.h"
#include "k8s/stored.h"
#include "k8s/workload.h"

struct job {
    struct scope *scope;
    struct decision *decision;
    struct map old_pods; /* by path */
    struct map recorded; /* a set of lines */
    struct map lines;    /* a set: those to record now */
};

static const char *line_for(const struct pod *pod, const json_t *value)
{
    return text_format(
        "%s %s", pod->path,
        json_dumps(json_whole(value), JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY));
}

static bool is_given(const struct list *matches, const json_t *value)
{
    LIST_EACH (const struct match, match, matches)
        if (json_equal(match->profile->add[ADDITION_ACCOUNT], value) ||
            json_holds(match->profile->add[ADDITION_TOLERATIONS], value))
            return true;
    return false;
}

static bool is_recorded(const struct job *job, const struct pod *pod, const json_t *value)
{
    return value && job->recorded.values.count && map_get(&job->recorded, line_for(pod, value));
}

/* `kubectl apply` leaves what it did not write, so a workload that drops its GPU would keep both.
 */
static void withdraw(const struct job *job, struct edit *edit)
{
    const struct pod *pod = edit->pod;
    struct list matches = match_profiles(edit);
    const json_t *account = member(pod->spec, "serviceAccountName");
    edit->patch->cause = "gpugate";
    if (is_recorded(job, pod, account) && !is_given(&matches, account)) {
        patch_remove(edit->patch, edit->spec, "serviceAccountName");
        patch_remove(edit->patch, edit->spec, "serviceAccount");
    }
    const json_t *tolerations = member(pod->spec, "tolerations");
    for (size_t i = json_array_size(tolerations); i-- > 0;)
        if (is_recorded(job, pod, json_array_get(tolerations, i)) &&
            !is_given(&matches, json_array_get(tolerations, i)))
            patch_remove_item(edit->patch, place_member(edit->spec, "tolerations"), i);
}

static void note_additions(struct job *job, const struct pod *pod, const struct patch *patch)
{
    const json_t *account = member(pod->spec, "serviceAccountName");
    if (is_recorded(job, pod, account))
        set_add(&job->lines, line_for(pod, account));
    JSON_EACH (toleration, member(pod->spec, "tolerations"))
        if (is_recorded(job, pod, toleration))
            set_add(&job->lines, line_for(pod, toleration));
    LIST_EACH (const struct change, change, &patch->changes)
        if (change->value && !change->makes_room)
            set_add(&job->lines, line_for(pod, change->value));
}

/* A template that an update leaves alone stays so, or a label edit would start a rollout. One that
 * may not change gets back only what it had, or the API server would reject the update. */
static void mutate_one(struct job *job, const struct pod *pod, bool rolls, bool is_update)
{
    const struct pod *old = map_get(&job->old_pods, pod->path);
    bool changed = !old || !json_equal(pod->json, old->json);
    struct decision own = {.pod = pod};
    struct edit edit = edit_begin(job->scope, &own, rolls ? NULL : old);
    if (changed && rolls && old)
        withdraw(job, &edit);
    if (changed && (rolls || old || !is_update))
        mutate_template(&edit);
    if (rolls)
        note_additions(job, pod, &own.patch);
    LIST_EACH (const struct change, change, &own.patch.changes)
        list_add(&job->decision->patch.changes, change);
}

static void record(struct job *job, json_t *object)
{
    struct patch *patch = &job->decision->patch;
    struct place root = {.key = "", .json = object};
    const struct place *annotations = place_member(place_member(&root, "metadata"), "annotations");
    struct list lines = map_sorted_keys(&job->lines);
    const char *text = text_join(&lines, "\n");
    const json_t *own = member(member(object, "metadata"), "annotations");
    patch->cause = "gpugate";
    if (lines.count == 0)
        patch_remove(patch, annotations, ANNOTATION_ADDED);
    else if (annotations_have_room(own, strlen(ANNOTATION_ADDED) + strlen(text)))
        patch_set_text(patch, annotations, ANNOTATION_ADDED, text);
}

static void read_record(struct job *job, const json_t *object)
{
    const json_t *annotations = member(member(object, "metadata"), "annotations");
    struct list lines = text_split(member_text(annotations, ANNOTATION_ADDED), '\n');
    LIST_EACH (const char, line, &lines)
        set_add(&job->recorded, line);
}

void templates_mutate(struct scope *scope, const struct kind *kind, json_t *object,
                      json_t *old_object, struct decision *decision)
{
    struct error unused; /* the API server will reject it */
    /* A controller that finds its template changed takes the object for another's, and makes one
     * more, without end. The owner's own template is the one to change. */
    if (object_controller(object) || kind->traits & KIND_CLUSTER_WIDE ||
        !json_is_object(member(object, "metadata")) ||
        !fields_check(pod_metadata_fields, member(object, "metadata"), &unused))
        return;
    struct job job = {scope, decision};
    if (old_object) {
        struct list old = workload_templates(kind, old_object, &scope->policy->kinds);
        LIST_EACH (const struct template, template, &old)
            if (template->pod)
                map_put(&job.old_pods, template->path, template->pod);
        read_record(&job, old_object);
    }
    read_record(&job, object); /* what an earlier call for this request added */
    /* An object inside another can change no more than the outer one. */
    struct list templates = workload_templates(kind, object, &scope->policy->kinds);
    LIST_EACH (const struct template, template, &templates)
        if (template->pod && !template->pod->is_copy &&
            !(template->pod->kind->traits & KIND_STRICT))
            mutate_one(&job, template->pod, kind->traits & KIND_ROLLS, old_object != NULL);
    if (kind->traits & KIND_ROLLS)
        record(&job, object);
}
