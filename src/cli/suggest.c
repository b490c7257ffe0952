#include "analysis/suggest.h"
#include "cli/result.h"
#include "cli/terminal.h"
#include "codec/yaml_write.h"
#include "policy/schema.h"

struct suggestion {
    struct submission submission;
    enum mode least_mode;
    bool any_image;
    struct arena *arena;
    struct needs needs;
    struct progress progress;
    enum status status;

    /* The violation that is being added. */
    const struct result *result;
    const struct violation *violation;
};

static void fail(void *context, const struct error *error)
{
    struct suggestion *suggestion = context;
    progress_clear(&suggestion->progress);
    suggestion->status = command_fail(error);
}

static void add_need(void *context)
{
    struct suggestion *suggestion = context;
    needs_add(&suggestion->needs, suggestion->result->namespace, suggestion->result->decision.pod,
              suggestion->violation);
}

static void consider(struct suggestion *suggestion, const struct result *result,
                     const struct violation *violation)
{
    const char *obstacle =
        needs_obstacle(result->namespace, result->decision.pod, violation, suggestion->any_image);
    if (!obstacle) {
        suggestion->result = result;
        suggestion->violation = violation;
        arena_visit(suggestion->arena, add_need, suggestion);
        return;
    }
    struct error error;
    error_set(&error, "%s:%zu: %s: no grant for %s is suggested, as none can name %s exactly",
              result->manifest->file, result->manifest->line, result_title(result),
              rule_names[violation->rule], obstacle);
    progress_clear(&suggestion->progress);
    command_fail(&error);
    if (suggestion->status == STATUS_FINE)
        suggestion->status = STATUS_REFUSED;
}

static void take(void *context, const struct manifest *manifest)
{
    struct suggestion *suggestion = context;
    struct result result = result_of(&suggestion->submission, manifest);
    struct error error;
    if (result_is_unreadable(&result, &error))
        fail(suggestion, &error);
    LIST_EACH (const struct violation, violation, &result.decision.judgement.violations)
        if (violation->mode >= suggestion->least_mode)
            consider(suggestion, &result, violation);
    progress_count(&suggestion->progress);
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
        const char *key;
        json_t *value;
        json_object_foreach (grant, key, value) {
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
    const struct policy *policy = command_load_policy(arguments, &error);
    if (!policy)
        return command_fail(&error);
    struct suggestion suggestion = {
        .submission = submission_from_flags(arguments, policy),
        .least_mode = flag_given(arguments, "all-modes") ? MODE_AUDIT : MODE_ENFORCE,
        .any_image = flag_given(arguments, "any-image"),
        .arena = arena_running(),
        .progress = progress_start(),
    };
    manifests_read(&arguments->paths, &(struct manifest_visitor){&suggestion, take, fail});
    progress_clear(&suggestion.progress);
    print_grants(needs_to_grants(&suggestion.needs, policy, suggestion.any_image));
    return suggestion.status;
}

const struct command command_suggest = {
    .name = "suggest",
    .usage = "[--policy P]... [-n NAMESPACE] PATH...",
    .summary = "Print the narrowest grants that would admit these pods",
    .details =
        "Reads what `check` reads. Prints a policy to lay over the given one, with one grant\n"
        "for each service account. Exits with 1 if some pod would still be refused.\n\n"
        "  kubectl get pods -A -o yaml | gpugate suggest --policy gke - > grants.yaml\n",
    .flags =
        (const struct flag[]){
            FLAG_POLICY,
            FLAGS_SUBMITTER,
            {"all-modes", 0, NULL, "Also cover rules that only warn or audit"},
            {"any-image", 0, NULL, "Do not tie the grants to the images in use"},
            {0},
        },
    .takes_paths = true,
    .run = run,
};
