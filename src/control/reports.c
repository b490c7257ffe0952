/* Writes the audit as one PolicyReport a namespace, and serves its totals. */
#include "analysis/policy_report.h"
#include "codec/json.h"
#include "control/survey.h"
#include "control/task.h"

/* In order of preference. */
static const struct report_api {
    const char *version;
    const char *resource;
} apis[] = {{POLICY_REPORT_WG, "policyreports"}, {POLICY_REPORT_OPEN, "reports"}};

enum { API_COUNT = sizeof apis / sizeof *apis };

struct run {
    struct pass *pass;
    struct audit audit;
    struct list namespaces; /* struct audit_namespace */
    size_t unjudged;
    struct error first_unjudged;

    const struct report_api *api; /* that reports are written to; NULL if none is served */
    const struct report_api *listing;
    struct map stored; /* by namespace: struct stored */
};

struct stored {
    json_t *object; /* only what identifies it */
    bool is_ours;
    bool is_current;
};

static void count_unjudged(void *context, const struct error *error)
{
    struct run *run = context;
    if (run->unjudged++ == 0)
        run->first_unjudged = *error;
}

static json_t *report_for(const struct run *run, const char *namespace)
{
    const struct audit_namespace *found = map_get(&run->audit.namespaces, namespace);
    return found && run->listing == run->api ? policy_report(found, run->api->version) : NULL;
}

static void keep_report(void *context, json_t *object)
{
    struct run *run = context;
    struct stored *stored = ARENA_NEW(struct stored);
    const json_t *metadata = member(object, "metadata");
    stored->object = json_pack("{s{ssss}}", "metadata", "uid", member_text(metadata, "uid"),
                               "resourceVersion", member_text(metadata, "resourceVersion"));
    stored->is_ours = is_managed(object);
    map_put(&run->stored, kube_namespace(object), stored);

    struct arena_mark mark = arena_mark();
    const json_t *report = report_for(run, kube_namespace(object));
    stored->is_current = json_equal(member(report, "results"), member(object, "results")) &&
                         json_equal(member(report, "summary"), member(object, "summary"));
    arena_rewind(mark);
}

static void mend(struct run *run, const char *namespace)
{
    struct pass *pass = run->pass;
    const struct stored *stored = map_get(&run->stored, namespace);
    if (stored && !stored->is_ours) {
        pass_note(pass, LOG_WARN,
                  text_format("the report %s/" POLICY_REPORT_NAME
                              " is not gpugate's, so it is left alone",
                              namespace));
        return;
    }
    if (stored && stored->is_current)
        return;

    struct kube_target target = {run->listing->version, run->listing->resource, namespace,
                                 POLICY_REPORT_NAME};
    struct arena_mark mark = arena_mark();
    json_t *report = report_for(run, namespace);
    bool wanted = report != NULL;
    bool written = false;
    if (report && stored) {
        json_object_update(member(report, "metadata"), member(stored->object, "metadata"));
        written = kube_replace(pass->kube, &target, report, &pass->error);
    } else if (report) {
        written = kube_create(pass->kube, &target, report, &pass->error);
    } else if (stored) {
        written = kube_delete(pass->kube, &target, stored->object, &pass->error);
    }
    arena_rewind(mark);
    if (wanted || stored)
        pass_record(pass, written, wanted ? "report written" : "report deleted", &target);
}

/* A group's version may be served for its other kinds alone, so it is the list that tells. */
static bool write_reports(struct run *run)
{
    struct pass *pass = run->pass;
    for (run->listing = apis; run->listing < apis + API_COUNT; run->listing++) {
        struct kube_target all = {run->listing->version, run->listing->resource,
                                  .field_selector = "metadata.name=" POLICY_REPORT_NAME};
        run->api = run->api ? run->api : run->listing;
        run->stored = (struct map){0};
        if (!kube_collect(pass->kube, &all, keep_report, run, &pass->error)) {
            if (kube_status(pass->kube) != KUBE_NOT_FOUND)
                return false;
            run->api = run->api == run->listing ? NULL : run->api;
            continue;
        }
        struct list names = map_sorted_keys(&run->stored);
        LIST_EACH (const char, name, &names)
            mend(run, name);
        LIST_EACH (const struct audit_namespace, found, &run->namespaces)
            if (!map_get(&run->stored, found->name))
                mend(run, found->name);
    }
    if (!run->api)
        pass_note(pass, LOG_WARN,
                  "the cluster has no CRD for " POLICY_REPORT_WG " or " POLICY_REPORT_OPEN
                  " reports, so only metrics are served");
    return true;
}

static void write_namespace_metrics(struct prometheus_page *page, const struct list *namespaces)
{
    static const struct {
        const char *name;
        size_t offset;
        const char *help;
    } gauges[] = {
        {"gpugate_audit_gpu_pods", offsetof(struct audit_counts, gpu_pods), "Pods that use a GPU."},
        {"gpugate_audit_gpus", offsetof(struct audit_counts, gpus), "GPUs that pods hold."},
        {"gpugate_audit_privileged_pods", offsetof(struct audit_counts, privileged_pods),
         "Pods with a privileged container."},
        {"gpugate_audit_violations", offsetof(struct audit_counts, violations),
         "Violations of rules, once for each pod that has one."},
        {"gpugate_audit_refused_pods", offsetof(struct audit_counts, refused_pods),
         "Pods that break an enforced rule."},
        {"gpugate_audit_unmutated_pods", offsetof(struct audit_counts, unmutated_pods),
         "Pods that lack what the policy would add today."},
    };
    for (size_t i = 0; i < sizeof gauges / sizeof *gauges; i++) {
        prometheus_begin(page, gauges[i].name, "gauge", gauges[i].help);
        LIST_EACH (const struct audit_namespace, found, namespaces) {
            size_t count = *(const size_t *)((const char *)&found->counts + gauges[i].offset);
            if (count > 0)
                prometheus_sample(page,
                                  text_format("{namespace=\"%s\"}", prometheus_escape(found->name)),
                                  (double)count);
        }
    }
}

static void write_metrics(struct prometheus_page *page, const struct run *run)
{
    write_namespace_metrics(page, &run->namespaces);
    prometheus_single(page, "gpugate_audit_pods", "gauge", "Pods that the last audit judged.",
                      (double)audit_total(&run->audit).pods);
    prometheus_single(page, "gpugate_audit_unjudged_pods", "gauge",
                      "Pods that the last audit could not judge.", (double)run->unjudged);
    prometheus_single(page, "gpugate_audit_unused_grants", "gauge",
                      "Grants that no running pod depends on.",
                      (double)audit_unused_grants(&run->audit).count);

    struct list expiring = audit_expiring_grants(&run->audit);
    prometheus_begin(page, "gpugate_audit_expiring_grant_timestamp_seconds", "gauge",
                     "When a grant ends, for those that end within 30 days.");
    LIST_EACH (const struct audit_grant, use, &expiring)
        prometheus_sample(page, text_format("{grant=\"%s\"}", prometheus_escape(use->grant->name)),
                          (double)use->grant->expiry);
    prometheus_begin(page, "gpugate_audit_expiring_grant_pods", "gauge",
                     "Pods that depend on a grant that ends within 30 days.");
    LIST_EACH (const struct audit_grant, use, &expiring)
        prometheus_sample(page, text_format("{grant=\"%s\"}", prometheus_escape(use->grant->name)),
                          (double)use->pods);
}

static bool run_pass(struct pass *pass)
{
    struct run run = {pass, .audit = {pass->policy, time(NULL), arena_running()}};
    struct survey survey = {&run.audit, .context = &run, .fail = count_unjudged};
    pass->next_in = pass->settings->interval;
    if (!survey_cluster(pass->kube, &survey, &pass->error))
        return false;
    if (run.unjudged > 0)
        pass_note(pass, LOG_WARN,
                  text_format("%zu pods cannot be judged, such as: %s", run.unjudged,
                              run.first_unjudged.text));
    run.namespaces = audit_namespaces(&run.audit);
    write_metrics(&pass->metrics, &run);
    return write_reports(&run);
}

const struct task task_reports = {"reports", run_pass};
