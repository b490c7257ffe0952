#include "cli/report/report.h"
#include "k8s/stored.h"

static const struct format *const formats[] = {&format_text, &format_json, &format_yaml,
                                               &format_junit};

struct check {
    struct submission submission;
    struct reader reader;
    const struct format *format;
    struct report report;
    bool saw_stored_pod;
};

static void fail(void *context, const struct error *error)
{
    struct check *check = context;
    check->report.errors++;
    if (check->format->add_error)
        check->format->add_error(&check->report, error);
}

static void count(struct report *report, const struct decision *decision)
{
    report->judged++;
    report->refused += !decision->allowed;
    report->warned += decision->warnings.count > 0;
    report->changed += decision->patch.changes.count > 0;
    report->exempt += decision->exempt != NULL;
}

static void take(void *context, const struct manifest *manifest)
{
    struct check *check = context;
    if (check->reader.is_cluster && object_is_spent(manifest->object))
        return;
    struct list results = results_of(&check->submission, manifest);
    LIST_EACH (const struct result, result, &results) {
        check->saw_stored_pod |= text_is(result->kind, "Pod") && object_is_stored(manifest->object);
        struct error error;
        if (result_is_unreadable(result, &error))
            reader_fail(&check->reader, NULL, &error);
        else if (result->judged)
            count(&check->report, &result->decision);
        else if (!unknown_kinds_add(&check->report.unknown, manifest->object))
            check->report.passed_through++;
        check->format->add_result(&check->report, result);
    }
}

static enum status run(const struct arguments *arguments)
{
    struct error error;
    struct check check = {
        .format = &format_text,
        .report = {flag_given(arguments, "quiet"), terminal_has_colour(), &check.reader.progress,
                   arena_running()},
    };
    if (!submission_from_flags(&check.submission, arguments, &error))
        return command_fail(&error);
    check.report.unknown.arena = check.report.arena;
    check.submission.explain = flag_given(arguments, "explain");
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (text_is(formats[i]->name, flag_text(arguments, "output", "")))
            check.format = formats[i];

    if (check.format->opening)
        fputs(check.format->opening, stdout);
    struct offline *offline = &check.submission.offline;
    check.reader = (struct reader){offline, inventory_workloads_and_pods(&offline->policy->kinds),
                                   &check, take, fail};
    list_add(&check.reader.kinds, &inventory_claim_templates);
    if (!reader_run(&check.reader, arguments) && !check.format->opening)
        return STATUS_BAD;
    if (check.format->end)
        check.format->end(&check.report);
    fflush(stdout);
    if (check.format != &format_text)
        results_note_unknown(&check.report.unknown);
    if (check.saw_stored_pod)
        fprintf(stderr,
                "gpugate: note: this is what would happen if the pods were created again; `%s "
                "audit` judges them as they run\n",
                command_program());
    return reader_status(&check.reader, check.report.refused > 0);
}

const struct command command_check = {
    .name = "check",
    .usage = "[--policy P]... [-n NAMESPACE] [--as USER] [-o FORMAT] [PATH...]",
    .summary = "Show what would happen to these manifests, or to the cluster's pods",
    .details =
        "PATH is a file, a folder or - for standard input, in YAML or JSON: pods, workloads,\n"
        "claims, Lists and recorded AdmissionReviews. Other kinds pass through. With no PATH it\n"
        "reads the cluster's workloads and pods. Exits with 1 if a pod would be refused, and\n"
        "with 2 if some input could not be read.\n\n"
        "  helm template ./app | gpugate check --quiet --installed-policy -\n",
    .flags =
        (const struct flag[]){
            FLAGS_SUBMISSION,
            {"output", 'o', "FORMAT", "The format (default: text)",
             CHOICES("text", "json", "yaml", "junit")},
            {"explain", 0, NULL, "Say why each profile and grant did or did not match"},
            {"quiet", 'q', NULL, "In text, show only refusals, warnings and the summary"},
            {0},
        },
    .takes_paths = true,
    .paths_optional = true,
    .run = run,
};
