/* Writes the audit as one PolicyReport a namespace, and serves its totals. */
#include "analysis/policy_report.h"
#include "codec/json.h"
#include "control/keeper.h"
#include "inventory/inventory.h"
#include "k8s/pod.h"
#include "k8s/workload.h"

static json_t *build_report(const struct kept_kind *kind, const struct kept *report)
{
    return policy_report(report->source, kind->api_version);
}

/* In order of preference. */
static const struct kept_kind apis[] = {
    {"report", POLICY_REPORT_WG, "policyreports", {"summary", "results"}, build_report},
    {"report", POLICY_REPORT_OPEN, "reports", {"summary", "results"}, build_report}};

struct run {
    struct pass *pass;
    struct audit audit;
    struct inventory inventory;
    struct list namespaces; /* struct audit_namespace */
    size_t unjudged;
    struct error first_unjudged;
};

/* Pods in an exempt namespace break no rule, but their GPUs and privilege are counted. */
static void take(void *context, json_t *object)
{
    struct run *run = context;
    const struct policy *policy = run->pass->policy;
    const char *namespace = object_namespace(object);
    struct subject subject = {
        kind_find(&policy->kinds, object_group(object), member_text(object, "kind")), object,
        member(run->inventory.labels, namespace), run->audit.now};
    struct error error;
    if (!pass_covers(run->pass, namespace, subject.labels) && !policy_exempts(policy, namespace))
        return;
    if (subject.kind != kind_pod)
        audit_add_workload(&run->audit, &subject);
    else if (!audit_add(&run->audit, object, subject.labels, &error) && run->unjudged++ == 0)
        run->first_unjudged = error;
}

/* A template tells what a pod's replacement will be. The chart gives the right to list only
 * Kubernetes' own; an operator's pod stands for its replacement itself. */
static bool audit_cluster(struct run *run)
{
    struct pass *pass = run->pass;
    bool needs_labels = pass->policy->uses_labels || pass->registration->selector;
    run->inventory = (struct inventory){
        .labels = needs_labels ? json_object() : NULL, .context = run, .take = take};
    struct list all = inventory_workloads_and_pods(&pass->policy->kinds);
    LIST_EACH (const struct inventory_kind, kind, &all)
        if (kind->is_required || text_is(kind->group, "apps") || text_is(kind->group, "batch"))
            list_add(&run->inventory.kinds, kind);
    if (!inventory_take(pass->kube, &run->inventory, &pass->error))
        return false;
    LIST_EACH (const struct unlisted, unlisted, &run->inventory.unlisted)
        pass_note(pass, LOG_WARN,
                  text_format("the pods of each %s are judged without its template: %s",
                              unlisted->name, unlisted->cause));
    if (run->unjudged > 0)
        pass_note(pass, LOG_WARN,
                  text_format("%zu pods cannot be judged, such as: %s", run->unjudged,
                              run->first_unjudged.text));
    return true;
}

/* A group's version may be served for its other kinds alone, so it is the list that tells. Reports
 * go to the first API that is served, and are deleted from the other. */
static bool write_reports(const struct run *run)
{
    struct pass *pass = run->pass;
    bool is_served = false;
    for (size_t i = 0; i < sizeof apis / sizeof *apis; i++) {
        struct keeper reports = {pass, &apis[i], POLICY_REPORT_NAME,
                                 role_name(pass->settings, "reports")};
        LIST_EACH (const struct audit_namespace, found, &run->namespaces) {
            if (is_served || found->counts.violations == 0)
                continue;
            struct kept *report = keeper_entry(&reports, found->name, reports.name);
            report->source = found;
            report->loss = "";
        }
        bool is_read = keeper_read(&reports);
        if (is_read ? !keeper_mend(&reports) : kube_status(pass->kube) != KUBE_NOT_FOUND)
            return false;
        is_served |= is_read;
    }
    if (!is_served)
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
        {"gpugate_audit_blocked_pods", offsetof(struct audit_counts, blocked_pods),
         "Pods whose replacements would be refused."},
        {"gpugate_audit_overdue_pods", offsetof(struct audit_counts, overdue_pods),
         "GPU pods that have run for longer than maxGPURuntime."},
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

static void write_expiring(struct prometheus_page *page, const char *what, const char *noun,
                           struct list uses)
{
    for (int counts_pods = 0; counts_pods < 2; counts_pods++) {
        prometheus_begin(
            page,
            text_format("gpugate_audit_expiring_%s_%s", what,
                        counts_pods ? "pods" : "timestamp_seconds"),
            "gauge",
            counts_pods ? text_format("Pods that depend on a %s that ends within 30 days.", noun)
                        : text_format("When a %s ends, for those that end within 30 days.", noun));
        LIST_EACH (const struct audit_use, use, &uses)
            prometheus_sample(page, text_format("{%s=\"%s\"}", what, prometheus_escape(use->name)),
                              counts_pods ? (double)use->pods : (double)use->expiry);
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
    write_expiring(page, "grant", "grant", audit_expiring_grants(&run->audit));
    write_expiring(page, "tenant", "tenant entry", audit_expiring_tenants(&run->audit));
}

static bool run_pass(struct pass *pass)
{
    struct run run = {pass, .audit = {pass->policy, time(NULL), arena_running()}};
    pass->next_in = pass->settings->interval;
    if (!audit_cluster(&run))
        return false;
    run.namespaces = audit_namespaces(&run.audit);
    write_metrics(&pass->metrics, &run);
    return write_reports(&run);
}

const struct task task_reports = {"reports", run_pass};
