#include "cli/report/usage.h"

#include "cli/reader.h"

#define DEVICE_GROUP "resource.k8s.io"

enum { NODES, SLICES, CLAIMS, QUOTAS, PODS, SOURCE_COUNT };

static const struct source_kind {
    struct inventory_kind kind;
    bool (*add)(struct usage *usage, json_t *object, struct error *error);
    const char *effect; /* of not reading it */
} sources[SOURCE_COUNT] = {
    {{"", "Node", .plural = "nodes", .is_cluster_wide = true},
     usage_add_node,
     "models and free GPUs are unknown, and a share or a slice may pass for a whole GPU"},
    {{DEVICE_GROUP, "ResourceSlice", .is_cluster_wide = true},
     usage_add_slice,
     "the models of claimed GPUs are unknown, and free ones are left out"},
    {{DEVICE_GROUP, "ResourceClaim"}, usage_add_claim, "GPUs that claims hold are left out"},
    {{"", "ResourceQuota", .plural = "resourcequotas"},
     usage_add_quota,
     "quotas are those that the policy asks for"},
    {{"", "Pod", .plural = "pods", .is_required = true}, usage_add_pod},
};

struct run {
    struct offline offline;
    struct reader reader;
    struct usage usage;
    size_t read[SOURCE_COUNT];
};

static void take(void *context, const struct manifest *manifest)
{
    struct run *run = context;
    json_t *object = manifest->object;
    struct error error;
    reader_subject(&run->reader, NULL, manifest, &(struct subject){0}); /* for `kind: pod` */
    for (int i = 0; i < SOURCE_COUNT; i++) {
        const struct source_kind *source = &sources[i];
        if (!inventory_kind_is(&source->kind, object))
            continue;
        run->read[i]++;
        if (!source->kind.is_cluster_wide && !*reader_place_object(&run->reader, object))
            error_set(&error, "metadata.namespace must be text; quote it");
        else if (source->add(&run->usage, object, &error))
            return;
        error_prefix(&error, "%s %s: ", source->kind.name, text_quote(object_name(object)));
        reader_fail(&run->reader, manifest, &error);
    }
}

/* A cluster says what it would not list. A dump lacks a kind if it has none of it, and needs one.
 */
static bool is_missing(const struct run *run, int source, bool is_needed)
{
    LIST_EACH (const struct unlisted, unlisted, &run->reader.unlisted)
        if (unlisted->kind == &sources[source].kind)
            return true;
    return !run->reader.is_cluster && run->read[source] == 0 && is_needed;
}

static void add_gap(struct list *gaps, const char *kind, const char *effect)
{
    struct usage_gap *gap = ARENA_NEW(struct usage_gap);
    *gap = (struct usage_gap){kind, effect};
    list_add(gaps, gap);
}

static void find_gaps(const struct run *run, struct usage_answer *answer)
{
    struct usage_report *report = &answer->report;
    const bool is_needed[PODS] = {true, report->unread_devices > 0,
                                  report->unread_claims > 0 || run->read[SLICES] > 0, true};
    for (int i = 0; i < PODS; i++)
        if (is_missing(run, i, is_needed[i]))
            add_gap(&answer->gaps, sources[i].kind.name, sources[i].effect);
    if (run->reader.is_cluster && run->reader.namespace) {
        add_gap(&answer->gaps, "other namespace", "free GPUs are unknown");
        report->models = (struct list){0};
    }
}

static enum status run_usage(const struct arguments *arguments)
{
    struct error error;
    struct run run = {0};
    struct usage_answer answer = {.label = flag_text(arguments, "by", NULL)};
    if (!offline_open(&run.offline, arguments, (struct list){0}, &error))
        return command_fail(&error);
    run.offline.wants_labels |= answer.label != NULL;
    run.usage = (struct usage){run.offline.policy, time(NULL), arena_running()};
    run.reader = (struct reader){&run.offline, .context = &run, .take = take};
    for (int i = 0; i < SOURCE_COUNT; i++)
        list_add(&run.reader.kinds, &sources[i].kind);

    /* A total that leaves something out would be taken for the whole. */
    if (!reader_run(&run.reader, arguments) || run.reader.errors)
        return STATUS_BAD;
    if (!run.reader.is_cluster && run.read[PODS] + run.read[CLAIMS] + run.read[NODES] == 0)
        return command_misuse(arguments->command,
                              "the input holds no pod, claim or node; give a dump of a cluster");
    LIST_EACH (struct usage_namespace, namespace, &run.usage.namespaces.values)
    namespace->labels = offline_labels(&run.offline, namespace->name);

    run.usage.knows_quotas = !is_missing(&run, QUOTAS, true);

    /* Without its claims, every device would seem free. */
    if (is_missing(&run, CLAIMS, true))
        run.usage.devices = (struct map){0};
    if (!usage_report(&run.usage, answer.label, &answer.report, &error))
        return command_fail(&error);
    find_gaps(&run, &answer);

    offline_announce(&run.offline);
    const char *format = flag_text(arguments, "output", "text");
    (text_is(format, "json")  ? usage_print_json
     : text_is(format, "csv") ? usage_print_csv
                              : usage_print_text)(&answer);
    return STATUS_FINE;
}

const struct command command_usage = {
    .name = "usage",
    .usage = "[--by LABEL] [-o FORMAT] [PATH...]",
    .summary = "Show who holds the GPUs, against their quotas, and which are free",
    .details = "Reads a dump, or with no PATH the cluster. The largest holder comes first. The\n"
               "policy says which resources are GPUs.\n\n"
               "  gpugate usage --installed-policy --by example.com/team\n",
    .flags =
        (const struct flag[]){
            {"by", 0, "LABEL", "One row for each value of this namespace label",
             .schema = &schema_qualified_name},
            {"output", 'o', "FORMAT", "The format (default: text)", CHOICES("text", "json", "csv")},
            FLAGS_OFFLINE_POLICY,
            FLAGS_READER,
            {0},
        },
    .takes_paths = true,
    .paths_optional = true,
    .run = run_usage,
};
