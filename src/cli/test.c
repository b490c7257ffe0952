#include <string.h>

#include "cli/input/paths.h"
#include "cli/suite.h"
#include "cli/terminal.h"
#include "codec/yaml_read.h"
#include "engine/load.h"
#include "policy/schema.h"

#define SHOWN_MAX 1000

struct runner {
    bool has_colour;
    size_t passed;
    size_t failed;
    bool broken; /* a suite, policy or manifest could not be read */
};

struct trial {
    struct runner *runner;
    const struct node *test;
    struct submission submission;
    struct unknown_kinds unknown;
    size_t objects;
    bool failed;
};

static void print_heading(const struct trial *trial)
{
    printf("%s  %s  (%s)\n",
           terminal_paint(trial->runner->has_colour, trial->failed ? COLOUR_RED : COLOUR_GREEN,
                          trial->failed ? "FAIL" : "ok  "),
           text_escape(node_text(trial->test, "name"), SHOWN_MAX), node_place(trial->test));
}

static void mark_failed(struct trial *trial)
{
    if (trial->failed)
        return;
    trial->failed = true;
    print_heading(trial);
}

static void fail(void *context, const struct error *error)
{
    struct trial *trial = context;
    mark_failed(trial);
    command_fail(error);
    trial->runner->broken = true;
}

static void compare(struct trial *trial, const struct result *result)
{
    trial->objects++;
    struct error error;
    if (result_is_unreadable(result, &error)) {
        fail(trial, &error);
        return;
    }
    struct list failures = {0};
    suite_compare(node_get(trial->test, "expect"), result, &failures);
    if (failures.count == 0)
        return;
    mark_failed(trial);
    printf("      %s\n", result_title(result));
    LIST_EACH (const char, failure, &failures)
        printf("        %s\n", failure);
    LIST_EACH (const struct violation, violation, &result->decision.violations)
        printf("        note: %s (%s): %s\n", rule_names[violation->rule],
               mode_names[violation->mode], violation->message);
    LIST_EACH (const char, note, &result->decision.explanation)
        printf("        note: %s\n", note);
}

static void take(void *context, const struct manifest *manifest)
{
    struct trial *trial = context;
    const char *object = node_text(trial->test, "object");
    const char *template = node_text(trial->test, "template");
    struct list results = results_of(&trial->submission, manifest);
    LIST_EACH (const struct result, result, &results) {
        if (*object && !text_is(object, result->name))
            continue;
        if (!result->judged)
            unknown_kinds_add(&trial->unknown, manifest->object);
        else if (!*template || text_is(template, result->template))
            compare(trial, result);
    }
}

/* A path in a suite is relative to the suite. */
static const char *resolve(const struct node *path)
{
    const char *slash = strrchr(path->file, '/');
    if (path->text[0] == '/' || !slash)
        return path->text;
    return text_format("%.*s/%s", (int)(slash - path->file), path->file, path->text);
}

static void read_objects(struct trial *trial)
{
    struct manifest_visitor visitor = {trial, take, fail};
    const struct node *manifest = node_get(trial->test, "manifest");
    struct error error;
    if (manifest) {
        json_t *object = node_to_json(manifest, &error);
        if (object)
            offline_visit(&trial->submission.offline,
                          &(struct manifest){manifest->file, manifest->line, object}, visitor);
        else
            fail(trial, &error);
    } else {
        struct list paths = {0};
        list_add(&paths, resolve(node_get(trial->test, "file")));
        offline_read(&trial->submission.offline, &paths, visitor);
    }
    if (trial->objects == 0 && !trial->failed) {
        const char *wanted = node_text(trial->test, "object");
        const char *template = node_text(trial->test, "template");
        node_error(trial->test, &error, "the test has no pod or workload%s%s%s%s",
                   *wanted ? " named " : "", *wanted ? text_quote(wanted) : "",
                   *template ? " with a template at " : "", *template ? text_quote(template) : "");
        fail(trial, &error);
    }
}

static void run_test(struct runner *runner, const struct policy *policy, const struct node *test)
{
    struct trial trial = {
        runner,
        test,
        {.offline = {policy, .wants_labels = policy->uses_labels},
         .namespace = node_get(test, "namespace") ? node_text(test, "namespace") : "default",
         .user = node_text(test, "as"),
         .groups = node_texts(test, "groups"),
         .now = time(NULL),
         .explain = true}};
    if (node_get(test, "date") && day_end(node_text(test, "date"), &trial.submission.now))
        trial.submission.now--;
    struct error checked_on_load;
    if (node_get(test, "namespaceLabels"))
        trial.submission.offline.other_labels =
            node_to_json(node_get(test, "namespaceLabels"), &checked_on_load);
    trial.unknown.arena = arena_running();
    read_objects(&trial);
    results_note_unknown(&trial.unknown);
    if (!trial.failed)
        print_heading(&trial);
    runner->failed += trial.failed;
    runner->passed += !trial.failed;
}

static bool read_policy(const struct node *entry, struct list *documents, struct error *error)
{
    struct list paths = {0};
    if (!policy_list_files(policy_is_preset(entry->text) ? entry->text : resolve(entry), &paths,
                           error))
        return error_prefix(error, "%s: ", node_place(entry));
    LIST_EACH (const char, path, &paths) {
        const struct file *file = policy_read_file(path, error);
        if (!file)
            return error_prefix(error, "%s: ", node_place(entry));
        if (!policy_parse_file(file, documents, error))
            return false;
    }
    return true;
}

static const struct policy *load_policy(const struct node *suite, struct error *error)
{
    struct list documents = {0};
    LIST_EACH (const struct node, entry, node_items(suite, "policies")) {
        if (entry->kind != NODE_TEXT)
            list_add(&documents, entry);
        else if (!read_policy(entry, &documents, error))
            return NULL;
    }
    return policy_from_documents(&documents, error);
}

static bool run_file(struct runner *runner, const char *path, struct error *error)
{
    const struct file *file = file_read(text_is(path, "-") ? "/dev/stdin" : path, error);
    struct list documents = {0};
    if (!file ||
        !yaml_read_all(path, buffer_text(&file->content), file->content.length, &documents, error))
        return false;
    LIST_EACH (const struct node, document, &documents) {
        const struct node *suite = schema_apply(&suite_schema, document, "a suite", error);
        const struct policy *policy = suite ? load_policy(suite, error) : NULL;
        if (!policy)
            return false;
        LIST_EACH (const struct node, test, node_items(suite, "tests"))
            run_test(runner, policy, test);
    }
    return documents.count > 0 || error_set(error, "%s:1: the file holds no suite", path);
}

static enum status run(const struct arguments *arguments)
{
    struct runner runner = {terminal_has_colour()};
    struct error error;
    LIST_EACH (const char, path, &arguments->paths) {
        struct list files = {0};
        if (!paths_expand(path, CHOICES(".test.yaml", ".test.yml"), &files, &error))
            runner.broken = command_fail(&error);
        LIST_EACH (const char, file, &files) {
            struct arena_mark mark = arena_mark();
            if (!run_file(&runner, file, &error))
                runner.broken = command_fail(&error);
            arena_rewind(mark);
        }
    }
    printf("\n%zu passed, %zu failed\n", runner.passed, runner.failed);
    return runner.broken ? STATUS_BAD : runner.failed ? STATUS_REFUSED : STATUS_FINE;
}

const struct command command_test = {
    .name = "test",
    .usage = "PATH...",
    .summary = "Run your own suites of policy, manifest and expected outcome",
    .details =
        "PATH is a suite, or a folder to search for *.test.yaml. A suite looks like this:\n\n"
        "  policies: [default, site.yaml]\n"
        "  tests:\n"
        "    - name: the robots team gets the Tegra mounts\n"
        "      namespace: robots\n"
        "      file: pods/infer.yaml\n"
        "      expect: {allowed: true, profiles: [gpu, gpu-account, tegra]}\n",
    .flags = (const struct flag[]){{0}},
    .takes_paths = true,
    .run = run,
};
