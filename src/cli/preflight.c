/* A pod's log joins both streams, so when this stops a release all that it prints is YAML. */
#include "analysis/preflight.h"

#include "analysis/registration.h"
#include "cli/reader.h"
#include "codec/yaml_write.h"

#define LINE_MAX_BYTES 1024
#define WAY_ROUND "--set preflight=false"

static const struct inventory_kind workloads[] = {
    {"apps", "DaemonSet", .plural = "daemonsets", .is_required = true},
    {"apps", "Deployment", .plural = "deployments", .is_required = true},
    {"apps", "StatefulSet", .plural = "statefulsets", .is_required = true}};

struct run {
    struct offline offline;
    struct registration registration;
    struct reader reader;
    struct preflight preflight;
    void (*take_workload)(struct preflight *preflight, const struct subject *workload);
};

static void take(void *context, const struct manifest *manifest)
{
    struct run *run = context;
    struct subject subject;
    if (reader_subject(&run->reader, &run->offline.policy->kinds, manifest, &subject) &&
        registration_sends(&run->registration, subject_facts(&subject).namespace, subject.labels))
        (subject.kind == kind_pod ? preflight_add_pod : run->take_workload)(&run->preflight,
                                                                            &subject);
}

static bool read_cluster(struct run *run, const struct arguments *arguments, bool confirms)
{
    run->reader = (struct reader){&run->offline, .context = run, .take = take};
    run->take_workload = confirms ? preflight_confirm : preflight_suspect;
    if (confirms)
        list_add(&run->reader.kinds, &inventory_pods);
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        list_add(&run->reader.kinds, &workloads[i]);
    return reader_run(&run->reader, arguments);
}

/* The chart lays its files last, in order of name, and the last tenant entry wins. So this one must
 * follow them all, those that were pasted after an earlier stop too. No name has a letter past z.
 */
static const char *last_file_name(const struct policy *policy)
{
    const struct node *last = list_at(&policy->documents, policy->documents.count - 1);
    const char *slash = last ? strrchr(last->file, '/') : NULL;
    const char *name = "preflight.yaml";
    for (const char *prefix = "z"; slash && strcmp(name, slash + 1) <= 0;
         prefix = text_format("z%s", prefix))
        name = text_format("%s-preflight.yaml", prefix);
    return name;
}

static void print_comments(const char *heading, const struct list *lines)
{
    if (lines->count)
        printf("# %s\n", heading);
    LIST_EACH (const char, line, lines)
        printf("#   %s\n", text_escape(line, LINE_MAX_BYTES));
}

static void print_stop(const struct preflight *preflight)
{
    const struct suggestion *suggestion = &preflight->suggestion;
    json_t *file = suggestion_document(suggestion);
    print_comments("The release is stopped. These run now, and the policy would refuse their next "
                   "pods:",
                   &preflight->blockers.values);
    print_comments("No grant can name these. Mend them, or exempt their namespace:",
                   &preflight->obstacles.values);
    printf("#\n"
           "# These values admit them. Read each grant first: whoever may create pods in its\n"
           "# namespace gets it, and it ends with the images named. A namespace that the cluster\n"
           "# needs in order to start, such as the network plugin's, is better listed under\n"
           "# exempt.namespaces. To go ahead without this check, use " WAY_ROUND ".\n%s",
           yaml_block(json_pack("{s{s{so}}}", "policy", "files", last_file_name(suggestion->policy),
                                file)));
}

static enum status run_preflight(const struct arguments *arguments)
{
    struct error error;
    struct run run = {0};
    const char *path = flag_text(arguments, "registration", NULL);
    if (!offline_open(&run.offline, arguments, (struct list){0}, &error) ||
        (path && (!registration_check(run.offline.policy, path, &error) ||
                  !registration_read(&run.registration, path, &error))))
        return command_fail(&error);
    const struct policy *policy = run.offline.policy;
    const char *warning = path ? registration_warning(policy, &run.registration) : NULL;
    if (warning)
        printf("# warning: %s\n", warning);
    run.offline.wants_labels |= run.registration.selector != NULL;
    run.preflight.suggestion =
        (struct suggestion){.policy = policy, .least_mode = MODE_ENFORCE, .arena = arena_running()};
    if (!read_cluster(&run, arguments, false) ||
        (run.preflight.suspects.values.count && !read_cluster(&run, arguments, true))) {
        error_set(&error, "the preflight cannot list what runs, so it cannot tell what the policy "
                          "would refuse. To go ahead without it, use " WAY_ROUND);
        return command_fail(&error);
    }
    printf("# %s\n", run.offline.notice);
    if (run.preflight.blockers.values.count == 0) {
        puts("# It would refuse no DaemonSet, Deployment or StatefulSet that has ready pods.");
        return STATUS_FINE;
    }
    print_stop(&run.preflight);
    return STATUS_REFUSED;
}

const struct command command_preflight = {
    .name = "preflight",
    .usage = "[--policy P]... [--registration FILE]",
    .summary = "For the chart's hook: stop a release that would refuse what runs",
    .details =
        "Exits with 1 if the policy would refuse the template of a DaemonSet, Deployment or\n"
        "StatefulSet that has ready pods, and prints values for the chart that admit them.\n"
        "`diff` gives the whole picture.\n",
    .flags =
        (const struct flag[]){
            FLAG_POLICY,
            FLAGS_CLUSTER,
            {"registration", 0, "FILE", "What the chart will register; it is checked as by lint"},
            {0},
        },
    .run = run_preflight,
};
