#include "engine/templates.h"

#include "base/arena.h"
#include "engine/afresh.h"
#include "engine/gpu.h"
#include "engine/mutate.h"
#include "engine/put_back.h"
#include "engine/scc.h"
#include "k8s/fields.h"
#include "k8s/stored.h"
#include "k8s/workload.h"

#define QUEUE_LABEL "kueue.x-k8s.io/queue-name"

struct job {
    struct scope *scope;
    const struct kind *kind;
    bool is_update;
    struct decision *decision;
    struct map old_pods; /* by path */
    struct map recorded; /* for each template's pointer, or path, a list of the rest of its lines */
    struct map lines;    /* a set: those to record now */
};

static void read_record(struct job *job, const json_t *object)
{
    struct map lines = {0};
    record_read(object, &lines);
    LIST_EACH (const char, line, &lines.values) {
        size_t length = strcspn(line, " ");
        if (line[length])
            list_add(map_list(&job->recorded, text_copy(line, length)), line + length + 1);
    }
}

/* 0.1.0 wrote the template's path, and then an account or a toleration as JSON. */
static void migrate(const struct edit *edit, const char *text, struct map *lines)
{
    json_t *value = json_scan(&(struct json_scan){text, strlen(text)});
    if (json_is_string(value))
        set_add(lines, record_line(place_member(edit->spec, "serviceAccountName"), value));
    else if (value)
        set_add(lines, record_line(place_item(place_member(edit->spec, "tolerations"), 0), value));
}

static struct map recorded_for(struct job *job, const struct edit *edit)
{
    struct map lines = {0};
    LIST_EACH (const char, line, map_list(&job->recorded, edit->pod->pointer))
        set_add(&lines, line);
    LIST_EACH (const char, text, map_list(&job->recorded, edit->pod->path))
        migrate(edit, text, &lines);
    record_read(edit->pod->json, &lines);
    return lines;
}

static bool holds_record(const struct pod *pod)
{
    return !(pod->kind->traits & KIND_NO_METADATA);
}

/* With no record, a pod would be refused for a pool or a class that the policy has since changed.
 */
static struct edit edit_template(const struct job *job, struct decision *decision)
{
    struct edit edit = edit_begin(job->scope, decision);
    edit.additions = ADDITION_BIT(ADDITION_ACCOUNT) | ADDITION_BIT(ADDITION_TOLERATIONS) |
                     (holds_record(edit.pod) ? ADDITION_BIT(ADDITION_PRIORITY_CLASS) : 0);
    edit.mends &= holds_record(edit.pod) ? RULE_BIT(RULE_GPU_POOL) : 0;
    return edit;
}

static struct list standing_lines(const struct edit *edit, const struct map *lines)
{
    struct list found = record_find(edit, edit->pod, lines);
    struct map standing = {0};
    LIST_EACH (const struct standing, each, &found)
        set_add(&standing, each->line);
    return map_sorted_keys(&standing);
}

static void add(struct edit *edit, struct map *lines)
{
    mutate_add(edit);
    struct list added = record_lines(edit);
    LIST_EACH (const char, line, &added)
        set_add(lines, line);
    struct list standing = standing_lines(edit, lines);
    if (standing.count && holds_record(edit->pod))
        edit_annotate(edit, ANNOTATION_ADDED, text_join(&standing, "\n"));
}

static void decide_afresh(struct job *job, struct edit *edit, struct map *lines)
{
    const struct policy *policy = job->scope->policy;
    struct afresh afresh = afresh_begin(edit, lines);
    *lines = (struct map){0};
    /* Under that account SCC admission would let any pod that needs none reach `privileged`. */
    if (node_true(policy->merged, "sccAdmission") && !scc_first_need(policy, edit->pod))
        edit->additions &= ~ADDITION_BIT(ADDITION_ACCOUNT);
    add(edit, lines);
    afresh_end(edit, &afresh);
    if (!edit->had_account && !text_is(pod_account(edit->pod), DEFAULT_ACCOUNT))
        list_add(&job->decision->notices,
                 text_format("%s now names the service account %s, so its pods get that account's "
                             "pull secrets and token, and not those of default",
                             text_escape(edit->pod->path, TEXT_SHOWN_MAX),
                             text_quote(pod_account(edit->pod))));
}

static void put_back(struct edit *edit, const struct pod *old, const struct map *lines)
{
    struct map foreseen = {0};
    if (lines->values.count == 0)
        mutate_foresee(edit, &foreseen);
    put_back_additions(edit, old, lines->values.count ? lines : &foreseen);
    const char *record = member_text(pod_annotations(old), ANNOTATION_ADDED);
    if (*record && !member(pod_annotations(edit->pod), ANNOTATION_ADDED))
        edit_annotate(edit, ANNOTATION_ADDED, record);
}

/* Whether the update changes nothing but what put_back undoes, and no addition was lost earlier.
 * The template then stays as it is, or a label edit would start a rollout. */
static bool stays(const struct job *job, const struct pod *pod, const struct pod *old,
                  const struct map *lines)
{
    struct decision scratch = {.pod = pod_copy(pod)};
    struct edit edit = edit_template(job, &scratch);
    put_back(&edit, old, lines);
    return json_equal(scratch.pod->json, old->json) &&
           standing_lines(&edit, lines).count == lines->values.count;
}

/* While it is suspended a Job can change its requests and where it runs, and nothing else. */
static bool gains_gpu(const struct job *job, const struct pod *pod, const struct pod *old)
{
    return text_is(job->kind->group, "batch") && gpu_pod_has_any(job->scope->policy, pod) &&
           !gpu_pod_has_any(job->scope->policy, old);
}

/* A template that may not change gets back only what it had, or the update would be rejected. */
static void mutate_one(struct job *job, const struct pod *pod)
{
    const struct pod *old = map_get(&job->old_pods, pod->path);
    struct decision own = {.pod = pod};
    struct edit edit = edit_template(job, &own);
    struct map lines = recorded_for(job, &edit);
    bool rolls = job->kind->traits & KIND_ROLLS;
    if (!job->is_update || (rolls && !(old && stays(job, pod, old, &lines)))) {
        decide_afresh(job, &edit, &lines);
    } else if (old) {
        put_back(&edit, old, &lines);
        edit.additions &= ADDITION_BIT(ADDITION_TOLERATIONS);
        edit.first_addition = own.patch.changes.count;
        if (gains_gpu(job, pod, old))
            add(&edit, &lines);
    }
    struct list standing = standing_lines(&edit, &lines);
    LIST_EACH (const char, line, &standing)
        set_add(&job->lines, text_format("%s %s", pod->pointer, line));
    LIST_EACH (const struct change, change, &own.patch.changes)
        list_add(&job->decision->patch.changes, change);
}

static void write_record(struct job *job, json_t *object)
{
    struct patch *patch = &job->decision->patch;
    struct place *root = ARENA_NEW(struct place);
    *root = (struct place){.key = "", .json = object};
    const struct place *annotations = place_member(place_member(root, "metadata"), "annotations");
    struct list lines = map_sorted_keys(&job->lines);
    const char *text = text_join(&lines, "\n");
    patch->cause = CAUSE_GPUGATE;
    if (lines.count == 0)
        patch_remove(patch, annotations, ANNOTATION_ADDED);
    else if (annotations_have_room(place_find(annotations),
                                   strlen(ANNOTATION_ADDED) + strlen(text)))
        patch_set_text(patch, annotations, ANNOTATION_ADDED, text);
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
    struct job job = {scope, kind, old_object != NULL, decision};
    if (old_object) {
        struct list old = workload_templates(kind, old_object, &scope->policy->kinds);
        LIST_EACH (const struct template, template, &old)
            if (template->pod)
                map_put(&job.old_pods, template->path, template->pod);
    }
    read_record(&job, old_object); /* `kubectl replace` drops it */
    read_record(&job, object);     /* a second call finds the first one's */
    /* An object inside another can change no more than the outer one. */
    struct list templates = workload_templates(kind, object, &scope->policy->kinds);
    LIST_EACH (const struct template, template, &templates)
        if (template->pod && !template->pod->is_copy &&
            !(template->pod->kind->traits & KIND_STRICT))
            mutate_one(&job, template->pod);
    write_record(&job, object);
}

static bool is_queued(const struct kind *kind, const json_t *object)
{
    return member(member(member(object, "metadata"), "labels"), QUEUE_LABEL) ||
           (!(kind->traits & KIND_ROLLS) && member_true(member(object, "spec"), "suspend"));
}

void templates_warn_of_pool(const struct kind *kind, const json_t *object, struct decision *preview)
{
    bool lacks_pool = false;
    LIST_EACH (const struct change, change, &preview->patch.changes)
        lacks_pool |= !change->makes_room && text_is(change->cause, rule_names[RULE_GPU_POOL]);
    if (lacks_pool && preview->pod->kind->traits & KIND_LOSES_AFFINITY)
        list_add(&preview->notices, "its pods for nodes outside the GPU pool will never start; "
                                    "select the pool in its template");
    else if (lacks_pool && is_queued(kind, object))
        list_add(&preview->notices, "a queue may give it nodes outside the GPU pool, and then hold "
                                    "quota for pods that are refused; select the pool in its "
                                    "template");
}
