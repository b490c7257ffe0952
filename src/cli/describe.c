#include "analysis/describe.h"

#include "cli/reader.h"
#include "cli/report/describe.h"

struct fetch {
    const char *namespace;
    json_t *labels; /* by namespace */
};

static bool fetch_labels(void *context, struct kube *kube, struct error *error)
{
    struct fetch *fetch = context;
    return inventory_labels(kube, fetch->namespace, fetch->labels, error) &&
           (member(fetch->labels, fetch->namespace) ||
            error_set(error, "the cluster has no such namespace"));
}

static enum status run(const struct arguments *arguments)
{
    struct error error;
    struct offline offline;
    struct fetch fetch = {flag_text(arguments, "namespace", NULL), json_object()};
    if (!fetch.namespace)
        return command_misuse(arguments->command, "name a namespace with -n");
    if (!offline_open(&offline, arguments, (struct list){0}, &error))
        return command_fail(&error);

    struct facts facts = {fetch.namespace, offline.other_labels, .now = time(NULL)};
    error_set(&error, "no cluster is named");
    if (offline.wants_labels && !facts.labels &&
        (offline.is_installed || flag_given(arguments, "kubeconfig") ||
         flag_given(arguments, "context")) &&
        offline_ask_cluster(arguments, fetch_labels, &fetch, &error))
        facts.labels = member(fetch.labels, fetch.namespace);
    const json_t *document = namespace_describe(offline.policy, &facts);
    if (!document) {
        error_prefix(&error,
                     "the policy needs the labels of namespace %s, from --namespace-labels or "
                     "from the cluster of --installed-policy, --kubeconfig or --context: ",
                     text_quote(fetch.namespace));
        return command_fail(&error);
    }
    offline_announce(&offline);
    if (text_is(flag_text(arguments, "output", "text"), "json"))
        puts(json_to_line(document));
    else
        describe_print_text(document);
    return STATUS_FINE;
}

const struct command command_describe = {
    .name = "describe",
    .usage = "-n NAMESPACE [--policy P]... [-o FORMAT]",
    .summary = "Show all that holds in a namespace, and where each value was written",
    .details = "Where the policy reads namespaces' labels, they come from --namespace-labels, or\n"
               "from the cluster if a flag names one.\n\n"
               "  gpugate describe -n vision --installed-policy\n",
    .flags =
        (const struct flag[]){
            FLAGS_OFFLINE_POLICY,
            {"namespace", 'n', "NAMESPACE", "The one to describe", .schema = &schema_namespace},
            {"namespace-labels", 0, "K=V,...", "Its labels, in place of the cluster's",
             .may_be_empty = true},
            {"output", 'o', "FORMAT", "The format (default: text)", CHOICES("text", "json")},
            {0},
        },
    .run = run,
};
