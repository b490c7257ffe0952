#include "control/survey.h"

#include "codec/json.h"
#include "kube/objects.h"

struct run {
    const struct survey *survey;
    struct arena *arena;
    json_t *labels;   /* by namespace; NULL if the policy needs none */
    struct map late;  /* namespaces that have pods, and were not there when we listed namespaces */
    bool defers_late; /* else their labels are unknown for good */
    size_t pods;
};

static void keep_labels(void *context, json_t *object)
{
    const json_t *labels = member(member(object, "metadata"), "labels");
    json_object_set_new(context, kube_name(object),
                        labels ? json_deep_copy(labels) : json_object());
}

static void take_pod(void *context, json_t *pod)
{
    struct run *run = context;
    const struct survey *survey = run->survey;
    const char *namespace = kube_namespace(pod);
    const json_t *labels = member(run->labels, namespace);
    if (run->labels && !labels && run->defers_late) {
        struct arena *own = arena_switch(run->arena);
        set_keep(&run->late, namespace);
        arena_switch(own);
        return;
    }
    struct error error;
    if (!audit_add(survey->audit, pod, labels, &error) && survey->fail)
        survey->fail(survey->context, &error);
    if (survey->progress)
        survey->progress(survey->context, ++run->pods);
}

static bool survey_one_or_all(struct kube *kube, struct run *run, const char *namespace,
                              struct error *error)
{
    struct kube_target pods = {"v1", "pods", namespace};
    struct kube_target namespaces = {"v1", "namespaces", .metadata_only = true};
    if (namespace)
        namespaces.field_selector = text_format("metadata.name=%s", namespace);
    run->defers_late = !namespace;
    return (!run->labels || kube_collect(kube, &namespaces, keep_labels, run->labels, error)) &&
           kube_list(kube, &pods, take_pod, run, error);
}

bool survey_cluster(struct kube *kube, const struct survey *survey, struct error *error)
{
    struct run run = {survey, arena_running(),
                      survey->audit->policy->uses_labels ? json_object() : NULL};
    if (!survey_one_or_all(kube, &run, survey->namespace, error))
        return false;
    LIST_EACH (const char, namespace, &run.late.values)
        if (!survey_one_or_all(kube, &run, namespace, error))
            return false;
    return true;
}
