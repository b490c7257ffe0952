#include "analysis/suggest.h"
#include "cli/result.h"
#include "codec/yaml_write.h"
#include "engine/gpu.h"
#include "engine/load.h"
#include "policy/schema.h"

struct survey {
    struct submission submission;
    struct suggestion suggestion;
    struct unknown_kinds unknown;
    struct reader reader;
    bool has_obstacle;
};

static void cover(struct survey *survey, const struct result *result)
{
    struct error error;
    if (result_is_unreadable(result, &error))
        reader_fail(&survey->reader, NULL, &error);
    if (!result->judged)
        unknown_kinds_add(&survey->unknown, result->manifest->object);
    struct facts facts = {result->namespace,
                          offline_labels(&survey->submission.offline, result->namespace),
                          .now = survey->submission.now};
    struct list obstacles = suggestion_cover(&survey->suggestion, &facts, &result->decision);
    LIST_EACH (const char, obstacle, &obstacles) {
        error_set(&error, "%s: %s: %s", manifest_place(result->manifest), result_title(result),
                  obstacle);
        progress_clear(&survey->reader.progress);
        command_fail(&error);
        survey->has_obstacle = true;
    }
}

static void take(void *context, const struct manifest *manifest)
{
    struct survey *survey = context;
    bool is_pod = text_is(member_text(manifest->object, "kind"), "Pod");
    if ((is_pod || survey->reader.is_cluster) && object_is_spent(manifest->object))
        return;
    struct list results = results_of(&survey->submission, manifest);
    LIST_EACH (const struct result, result, &results)
        cover(survey, result);
}

static void print_entry(const json_t *entry)
{
    static const char *const long_lists[] = {"hostPaths", "images", "allowedImages", NULL};
    const char *lead = "  - ";
    if (json_holds_text(member(entry, "serviceAccounts"), DEFAULT_ACCOUNT))
        puts("  # Every pod here that names no account gets this. Better give these their own.");
    if (member(entry, setting_keys[SETTING_QUOTA]))
        puts("  # The quota counts what was read, and a template once. Leave room for more pods.");
    MEMBER_EACH (key, value, entry) {
        bool one_a_line = json_array_size(value) && text_among(key, long_lists);
        printf("%s%s:%s%s\n", lead, key, one_a_line ? "" : " ", one_a_line ? "" : yaml_line(value));
        JSON_EACH (item, one_a_line ? value : NULL)
            printf("      - %s\n", yaml_line(item));
        lead = "    ";
    }
}

static void print_document(const json_t *document)
{
    printf(
        "---\n"
        "# Read each grant before you use it: whoever may create pods in a namespace may use its\n"
        "# service accounts. Lay this file over the policy that it was made for.\n"
        "apiVersion: " POLICY_API_VERSION "\nkind: " POLICY_KIND "\ngrants:%s\n",
        json_array_size(member(document, "grants")) ? "" : " []");
    JSON_EACH (grant, member(document, "grants"))
        print_entry(grant);
    if (member(document, "tenants"))
        puts("# These replace the namespace's earlier values, for every account. A later edit of\n"
             "# those will not reach it.\ntenants:");
    JSON_EACH (tenant, member(document, "tenants"))
        print_entry(tenant);
    if (member(document, "profiles"))
        printf("# These images seem to rely on their own " VISIBLE_DEVICES
               ", which hiding replaces.\n%s",
               yaml_block(json_pack("{sO}", "profiles", member(document, "profiles"))));
}

/* A trial refuses and hides nothing. What is wanted is the policy for when it ends. */
static const struct policy *without_trial(const struct policy *policy, struct error *error)
{
    if (!policy->is_trial)
        return policy;
    struct list documents = {0};
    LIST_EACH (const struct node, document, &policy->documents) {
        struct node *copy = node_new(NODE_MAP, document);
        LIST_EACH (const struct pair, pair, &document->pairs.values)
            if (!text_is(pair->key->text, "trial"))
                node_put(copy, pair->key, pair->value);
        list_add(&documents, copy);
    }
    return policy_from_documents(&documents, error);
}

static enum status run(const struct arguments *arguments)
{
    struct error error;
    struct survey survey = {.unknown = {arena_running()}};
    if (!submission_from_flags(&survey.submission, arguments, &error))
        return command_fail(&error);
    struct offline *offline = &survey.submission.offline;
    offline->policy = without_trial(offline->policy, &error);
    if (!offline->policy)
        return command_fail(&error);
    survey.suggestion = (struct suggestion){
        offline->policy, flag_given(arguments, "all-modes") ? MODE_AUDIT : MODE_ENFORCE,
        flag_given(arguments, "any-image"), arena_running()};
    survey.reader = (struct reader){offline, inventory_workloads_and_pods(&offline->policy->kinds),
                                    &survey, take};
    if (!reader_run(&survey.reader, arguments))
        return STATUS_BAD;
    results_note_unknown(&survey.unknown);
    print_document(suggestion_document(&survey.suggestion));
    return reader_status(&survey.reader, survey.has_obstacle);
}

const struct command command_suggest = {
    .name = "suggest",
    .usage = "[--policy P]... [-n NAMESPACE] [PATH...]",
    .summary = "Print the narrowest grants and limits that would admit these pods",
    .details =
        "Reads what `check` reads: PATHs, or with none the cluster. Prints a policy to lay over\n"
        "the given one; under `trial`, for when that ends. Exits with 1 if some pod would still "
        "be\n"
        "refused.\n\n"
        "  gpugate suggest --policy gke > grants.yaml\n",
    .flags =
        (const struct flag[]){
            FLAGS_SUBMISSION,
            {"all-modes", 0, NULL, "Also cover rules that only warn or audit"},
            {"any-image", 0, NULL, "Do not tie the grants to the images in use"},
            {0},
        },
    .takes_paths = true,
    .paths_optional = true,
    .run = run,
};
