#include "cli/report/audit.h"

#include "analysis/policy_report.h"
#include "cli/offline.h"
#include "cli/terminal.h"
#include "codec/yaml_write.h"
#include "control/survey.h"
#include "k8s/workload.h"
#include "policy/pod_values.h"

struct run {
    struct offline offline;
    struct audit audit;
    const char *namespace; /* NULL unless one is named */
    struct progress progress;
    size_t workloads;
    bool failed;
};

static void fail(void *context, const struct error *error)
{
    struct run *run = context;
    progress_clear(&run->progress);
    command_fail(error);
    run->failed = true;
}

static void count(void *context, size_t pods)
{
    (void)pods;
    progress_count(&((struct run *)context)->progress);
}

static bool add_pod(struct run *run, json_t *pod, struct error *error)
{
    json_t *metadata = member(pod, "metadata");
    if (!metadata)
        json_object_set(pod, "metadata", metadata = json_object());
    const json_t *namespace = member(metadata, "namespace");
    if (!namespace || text_is(json_is_string(namespace) ? json_string_value(namespace) : "-", ""))
        member_set_text(metadata, "namespace", run->namespace ? run->namespace : "default");
    return audit_add(&run->audit, pod,
                     offline_labels(&run->offline, member_text(metadata, "namespace")), error);
}

static void take(void *context, const struct manifest *manifest)
{
    struct run *run = context;
    const char *group = object_group(manifest->object),
               *name = member_text(manifest->object, "kind");
    const struct kind *kind = kind_find(&run->offline.policy->kinds, group, name);
    struct error error;
    progress_count(&run->progress);
    run->workloads += kind && kind_is_workload(kind);
    if (!kind && kind_find_near_miss(group, name) == kind_pod)
        error_set(&error, "%s", kind_describe_near_miss(manifest->object, kind_pod));
    else if (kind != kind_pod || add_pod(run, manifest->object, &error))
        return;
    error_prefix(&error, "%s:%zu: ", manifest->file, manifest->line);
    fail(run, &error);
}

static bool read_cluster(void *context, struct kube *kube, struct error *error)
{
    struct run *run = context;
    return survey_cluster(kube, &(struct survey){&run->audit, run->namespace, run, count, fail},
                          error);
}

static void print_reports(const struct audit *audit)
{
    struct list namespaces = audit_namespaces(audit);
    LIST_EACH (const struct audit_namespace, namespace, &namespaces) {
        struct arena_mark mark = arena_mark();
        const json_t *report = policy_report(namespace, POLICY_REPORT_WG);
        if (report)
            printf("---\n%s", yaml_block(report));
        arena_rewind(mark);
    }
}

static enum status run_audit(const struct arguments *arguments)
{
    struct error error;
    struct run run = {.namespace = flag_text(arguments, "namespace", NULL)};
    bool is_live = arguments->paths.count == 0;
    if (is_live && (flag_given(arguments, "namespace-labels") || flag_given(arguments, "exclude")))
        return command_misuse(arguments->command, "--namespace-labels and --exclude need a PATH");
    if (!offline_open(&run.offline, arguments, (struct list){0}, &error))
        return command_fail(&error);
    run.audit = (struct audit){run.offline.policy, time(NULL), arena_running()};
    run.progress = progress_start();
    if (!is_live) {
        offline_read(&run.offline, &arguments->paths, (struct manifest_visitor){&run, take, fail});
    } else if (!offline_ask_cluster(arguments, read_cluster, &run, &error)) {
        fail(&run, &error);
        return STATUS_BAD;
    }
    progress_clear(&run.progress);
    struct audit_counts total = audit_total(&run.audit);
    if (run.failed && total.pods == 0)
        return STATUS_BAD;

    offline_announce(&run.offline);
    if (run.workloads)
        fprintf(
            stderr,
            "gpugate: note: audit reads only pods, and leaves out %zu workload%s; see `%s check`\n",
            run.workloads, run.workloads == 1 ? "" : "s", command_program());
    bool is_partial = run.failed || (is_live && run.namespace) || (run.workloads && !total.pods);
    const char *format = flag_text(arguments, "output", "text");
    if (text_is(format, "policyreport"))
        print_reports(&run.audit);
    else if (text_is(format, "json"))
        audit_print_json(&run.audit, is_partial);
    else
        audit_print_text(&run.audit, is_partial);
    return run.failed ? STATUS_BAD : total.refused_pods ? STATUS_REFUSED : STATUS_FINE;
}

const struct command command_audit = {
    .name = "audit",
    .usage = "[--policy P]... [-o FORMAT] [PATH...]",
    .summary = "Show what is running: GPUs, privilege, violations and unused grants",
    .details =
        "Judges pods as they run, with no mutation first. Reads a dump, or with no PATH the\n"
        "cluster. Exits with 1 if a running pod breaks an enforced rule.\n\n"
        "  gpugate audit --installed-policy\n",
    .flags =
        (const struct flag[]){
            FLAGS_OFFLINE_POLICY,
            {"namespace", 'n', "NAMESPACE",
             "Of the cluster, only this one; in a dump, for pods that name none",
             .schema = &schema_namespace},
            FLAG_NAMESPACE_LABELS,
            FLAG_EXCLUDE,
            {"output", 'o', "FORMAT", "The format (default: text)",
             CHOICES("text", "json", "policyreport")},
            {0},
        },
    .takes_paths = true,
    .paths_optional = true,
    .run = run_audit,
};
