#include "cli/report/audit.h"

#include "analysis/policy_report.h"
#include "cli/reader.h"
#include "codec/yaml_write.h"
#include "k8s/workload.h"

struct run {
    struct offline offline;
    struct reader reader;
    struct audit audit;
    size_t workloads;
};

static bool add_pod(struct run *run, json_t *pod, struct error *error)
{
    const char *namespace = reader_place_object(&run->reader, pod);
    return audit_add(&run->audit, pod, offline_labels(&run->offline, namespace), error);
}

static void take(void *context, const struct manifest *manifest)
{
    struct run *run = context;
    const char *group = object_group(manifest->object),
               *name = member_text(manifest->object, "kind");
    const struct kind *kind = kind_find(&run->offline.policy->kinds, group, name);
    struct error error;
    run->workloads += kind && kind_is_workload(kind);
    if (!kind && kind_find_near_miss(group, name) == kind_pod)
        error_set(&error, "%s", kind_describe_near_miss(manifest->object, kind_pod));
    else if (kind != kind_pod || add_pod(run, manifest->object, &error))
        return;
    reader_fail(&run->reader, manifest, &error);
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
    struct run run = {0};
    if (!offline_open(&run.offline, arguments, (struct list){0}, &error))
        return command_fail(&error);
    run.audit = (struct audit){run.offline.policy, time(NULL), arena_running()};
    run.reader = (struct reader){&run.offline, .context = &run, .take = take};
    list_add(&run.reader.kinds, &inventory_pods);
    if (!reader_run(&run.reader, arguments))
        return STATUS_BAD;
    bool failed = run.reader.errors > 0;
    struct audit_counts total = audit_total(&run.audit);
    if (failed && total.pods == 0)
        return STATUS_BAD;

    offline_announce(&run.offline);
    if (run.workloads)
        fprintf(
            stderr,
            "gpugate: note: audit reads only pods, and leaves out %zu workload%s; see `%s check`\n",
            run.workloads, run.workloads == 1 ? "" : "s", command_program());
    bool is_partial =
        failed || (run.reader.is_cluster && run.reader.namespace) || (run.workloads && !total.pods);
    const char *format = flag_text(arguments, "output", "text");
    if (text_is(format, "policyreport"))
        print_reports(&run.audit);
    else if (text_is(format, "json"))
        audit_print_json(&run.audit, is_partial);
    else
        audit_print_text(&run.audit, is_partial);
    return failed ? STATUS_BAD : total.refused_pods ? STATUS_REFUSED : STATUS_FINE;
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
            FLAGS_READER,
            {"output", 'o', "FORMAT", "The format (default: text)",
             CHOICES("text", "json", "policyreport")},
            {0},
        },
    .takes_paths = true,
    .paths_optional = true,
    .run = run_audit,
};
