#include "analysis/suggest.h"
#include "cli/result.h"
#include "codec/yaml_write.h"
#include "engine/gpu.h"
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
    struct list obstacles =
        suggestion_add(&survey->suggestion, result->namespace, &result->decision);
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

static void print_grants(const json_t *grants)
{
    printf(
        "---\n"
        "# Read each grant before you use it: whoever may create pods in a namespace may use its\n"
        "# service accounts. Lay this file over the policy that it was made for.\n"
        "apiVersion: " POLICY_API_VERSION "\nkind: " POLICY_KIND "\ngrants:%s\n",
        json_array_size(grants) ? "" : " []");
    JSON_EACH (grant, grants) {
        const char *lead = "  - ";
        if (text_is(json_string_value(json_array_get(member(grant, "serviceAccounts"), 0)),
                    DEFAULT_ACCOUNT))
            puts(
                "  # Every pod here that names no account gets this. Better give these their own.");
        MEMBER_EACH (key, value, grant) {
            bool one_a_line = text_is(key, "hostPaths") || text_is(key, "images");
            printf("%s%s:%s%s\n", lead, key, one_a_line ? "" : " ",
                   one_a_line ? "" : yaml_line(value));
            JSON_EACH (item, one_a_line ? value : NULL)
                printf("      - %s\n", yaml_line(item));
            lead = "    ";
        }
    }
}

static enum status run(const struct arguments *arguments)
{
    struct error error;
    struct survey survey = {.unknown = {arena_running()}};
    if (!submission_from_flags(&survey.submission, arguments, &error))
        return command_fail(&error);
    survey.suggestion =
        (struct suggestion){survey.submission.offline.policy,
                            flag_given(arguments, "all-modes") ? MODE_AUDIT : MODE_ENFORCE,
                            flag_given(arguments, "any-image"), arena_running()};
    struct offline *offline = &survey.submission.offline;
    survey.reader = (struct reader){offline, inventory_workloads_and_pods(&offline->policy->kinds),
                                    &survey, take};
    if (!reader_run(&survey.reader, arguments))
        return STATUS_BAD;
    results_note_unknown(&survey.unknown);
    print_grants(suggestion_grants(&survey.suggestion));
    json_t *profiles = suggestion_profiles(&survey.suggestion);
    if (json_array_size(profiles))
        printf("# These images seem to rely on their own " VISIBLE_DEVICES
               ", which hiding replaces.\n%s",
               yaml_block(json_pack("{so}", "profiles", profiles)));
    return reader_status(&survey.reader, survey.has_obstacle);
}

const struct command command_suggest = {
    .name = "suggest",
    .usage = "[--policy P]... [-n NAMESPACE] [PATH...]",
    .summary = "Print the narrowest grants that would admit these pods",
    .details =
        "Reads what `check` reads: PATHs, or with none the cluster. Prints a policy to lay over\n"
        "the given one. Exits with 1 if some pod would still be refused.\n\n"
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
