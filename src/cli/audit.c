#include "cli/report/audit.h"

#include "analysis/policy_report.h"
#include "cli/reader.h"
#include "codec/yaml_write.h"

static const struct inventory_kind device_classes = {"resource.k8s.io", "DeviceClass"};
static const struct inventory_kind namespace_kind = {"", "Namespace", .plural = "namespaces",
                                                     .is_cluster_wide = true};
static const struct inventory_kind rbac_kinds[] = {{RBAC_GROUP, "ClusterRole"},
                                                   {RBAC_GROUP, "ClusterRoleBinding"},
                                                   {RBAC_GROUP, "Role"},
                                                   {RBAC_GROUP, "RoleBinding"}};

struct run {
    struct offline offline;
    struct reader reader;
    struct audit audit;
    struct root_access access;
    size_t workloads;
};

static void take_for_access(struct run *run, json_t *object)
{
    const struct reader *reader = &run->reader;
    const char *kind = member_text(object, "kind");
    const char *namespace = inventory_kind_is(&namespace_kind, object) ? object_name(object)
                            : text_among(kind, CHOICES("Role", "RoleBinding", "Pod"))
                                ? reader_place_object(reader, object)
                                : "";
    if (!reader->is_cluster || !reader->namespace || text_is(namespace, reader->namespace))
        root_access_add_namespace(&run->access, namespace,
                                  offline_labels(&run->offline, namespace));
    root_access_add(&run->access, object);
}

/* With a part of RBAC missing, a list of those who can be root would reassure in error. */
static const struct root_access *whole_access(const struct run *run)
{
    LIST_EACH (const struct unlisted, unlisted, &run->reader.unlisted)
        if (unlisted->kind == &namespace_kind || text_is(unlisted->kind->group, RBAC_GROUP))
            return NULL;
    return run->access.bindings_read ? &run->access : NULL;
}

static struct list kinds_to_list(const struct policy *policy, bool is_for_reports)
{
    struct list wanted = inventory_workloads_and_pods(&policy->kinds);
    if (is_for_reports)
        return wanted;
    list_add(&wanted, &device_classes);
    list_add(&wanted, &namespace_kind);
    for (size_t i = 0; i < sizeof rbac_kinds / sizeof *rbac_kinds; i++)
        list_add(&wanted, &rbac_kinds[i]);
    return wanted;
}

static void take(void *context, const struct manifest *manifest)
{
    struct run *run = context;
    struct subject subject;
    struct error error;
    take_for_access(run, manifest->object);
    if (inventory_kind_is(&device_classes, manifest->object))
        audit_add_device_class(&run->audit, manifest->object);
    if (!reader_subject(&run->reader, &run->offline.policy->kinds, manifest, &subject))
        return;
    if (subject.kind != kind_pod) {
        run->workloads++;
        audit_add_workload(&run->audit, &subject);
    } else if (!audit_add(&run->audit, manifest->object, subject.labels, &error)) {
        reader_fail(&run->reader, manifest, &error);
    }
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
    run.access = (struct root_access){run.audit.policy, run.audit.now, run.audit.arena};
    const char *format = flag_text(arguments, "output", "text");
    run.audit.owners.drops_uids = !text_is(format, "policyreport");
    run.reader = (struct reader){
        &run.offline, kinds_to_list(run.audit.policy, text_is(format, "policyreport")), &run, take};
    if (!reader_run(&run.reader, arguments))
        return STATUS_BAD;
    bool failed = run.reader.errors > 0;
    struct audit_counts total = audit_total(&run.audit);
    if (failed && total.pods == 0)
        return STATUS_BAD;

    offline_announce(&run.offline);
    bool lacks_pods = run.workloads && !total.pods && !run.reader.is_cluster;
    if (lacks_pods)
        fprintf(stderr,
                "gpugate: note: audit judges only pods, and leaves out %zu workload%s; see `%s "
                "check`\n",
                run.workloads, run.workloads == 1 ? "" : "s", command_program());
    bool is_partial = failed || (run.reader.is_cluster && run.reader.namespace) || lacks_pods;
    if (text_is(format, "policyreport"))
        print_reports(&run.audit);
    else if (text_is(format, "json"))
        audit_print_json(&run.audit, whole_access(&run), is_partial);
    else
        audit_print_text(&run.audit, whole_access(&run), is_partial);
    return failed ? STATUS_BAD : total.refused_pods ? STATUS_REFUSED : STATUS_FINE;
}

const struct command command_audit = {
    .name = "audit",
    .usage = "[--policy P]... [-o FORMAT] [PATH...]",
    .summary = "Show what is running: GPUs, privilege, violations and unused grants",
    .details =
        "Judges pods as they run, and says whether a restart would mend them or be refused.\n"
        "Reads a dump, or with no PATH the cluster. Exits with 1 if a running pod breaks an\n"
        "enforced rule.\n\n"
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
