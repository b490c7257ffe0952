#include "cli/report/diff.h"

#include "cli/reader.h"

#define NO_POLICY "none"

struct run {
    struct offline from;
    struct offline to;
    struct list kinds; /* that either policy adds */
    struct reader reader;
    struct diff diff;
};

static void take(void *context, const struct manifest *manifest)
{
    struct run *run = context;
    struct subject subject;
    struct error error;
    const struct inventory_kind *claims = &inventory_claim_templates;
    if (inventory_kind_is(claims, manifest->object))
        subject = reader_subject_of(&run->reader, kind_find(NULL, claims->group, claims->name),
                                    manifest->object);
    else if (!reader_subject(&run->reader, &run->kinds, manifest, &subject))
        return;
    if (!diff_add(&run->diff, &subject, &error))
        reader_fail(&run->reader, manifest, &error);
}

/* Both policies are served through the same webhooks, so they are sent the same namespaces. */
static bool open_policies(struct run *run, const struct arguments *arguments, struct error *error)
{
    struct list names = flag_values(arguments, "from");
    if (!offline_open(&run->to, arguments, (struct list){0}, error))
        return false;
    if (names.count == 1 && text_is(list_at(&names, 0), NO_POLICY))
        return true;
    if (!offline_load(&run->from, arguments, names.count == 0, names, error))
        return names.count > 0
                   ? false
                   : error_prefix(error, "give --from P, or --from " NO_POLICY
                                         " for a cluster without gpugate, in place of ");
    if (run->from.is_installed && !offline_leave_out(&run->to, run->from.unsent, error))
        return false;
    run->to.wants_labels |= run->from.wants_labels;
    run->to.is_installed |= run->from.is_installed;
    LIST_EACH (const struct kind, kind, &run->from.policy->kinds)
        list_add(&run->kinds, kind);
    return true;
}

static enum status run_diff(const struct arguments *arguments)
{
    struct error error;
    struct run run = {0};
    if (!open_policies(&run, arguments, &error) ||
        !diff_begin(&run.diff, run.from.policy, run.to.policy, &error))
        return command_fail(&error);
    LIST_EACH (const struct kind, kind, &run.to.policy->kinds)
        list_add(&run.kinds, kind);
    run.reader = (struct reader){&run.to, inventory_workloads_and_pods(&run.kinds), &run, take};
    list_add(&run.reader.kinds, &inventory_claim_templates);
    if (!reader_run(&run.reader, arguments))
        return STATUS_BAD;
    struct list items = diff_items(&run.diff);
    if (run.reader.errors && items.count == 0)
        return STATUS_BAD;

    fprintf(stderr, "gpugate: from %s\n", run.from.notice ? run.from.notice : "no policy");
    run.to.notice = text_format("to %s", run.to.notice);
    offline_announce(&run.to);
    if (text_is(flag_text(arguments, "output", "text"), "json"))
        diff_print_json(&items, &run.reader.unlisted);
    else
        diff_print_text(&items, &run.reader.unlisted);
    const struct diff_item *gravest = list_at(&items, 0);
    return reader_status(&run.reader, gravest && gravest->outcome->effect == EFFECT_REFUSED);
}

const struct command command_diff = {
    .name = "diff",
    .usage = "[--from P]... [--policy P]... [-o FORMAT] [PATH...]",
    .summary = "Show what a change of policy would refuse, admit or change",
    .details =
        "Says what the next pod of each workload would meet under --policy that it would not\n"
        "under --from. Reads PATHs, or with none the cluster. Exits with 1 if anything is newly\n"
        "refused, and with 2 if something could not be read.\n\n"
        "  gpugate diff --policy gke --policy site.yaml\n"
        "  gpugate diff --from none --policy gke\n",
    .flags =
        (const struct flag[]){
            {"from", 0, "P", "The old policy, as --policy; or none (default: the installed one)"},
            FLAGS_OFFLINE_POLICY,
            FLAGS_READER,
            {"output", 'o', "FORMAT", "The format (default: text)", CHOICES("text", "json")},
            {0},
        },
    .takes_paths = true,
    .paths_optional = true,
    .run = run_diff,
};
