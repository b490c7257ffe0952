#include "analysis/lint.h"

#include <stdio.h>

#include "analysis/registration.h"
#include "base/glob.h"
#include "cli/offline.h"

static void print_text(const struct list *routes, const struct list *findings)
{
    puts("Who can get privilege:");
    LIST_EACH (const char, route, routes)
        printf("  - %s\n", route);
    puts(routes->count ? "" : "  nobody\n");
    LIST_EACH (const struct finding, finding, findings)
        printf("%s%swarning: %s [%s]\n", finding->place, *finding->place ? ": " : "",
               finding->message, finding->check);
    printf("The policy loads, with %zu warning%s.\n", findings->count,
           findings->count == 1 ? "" : "s");
}

static void print_json(const struct list *routes, const struct list *findings)
{
    json_t *warnings = json_array();
    LIST_EACH (const struct finding, finding, findings)
        json_array_append_new(warnings, json_pack("{ssssss}", "check", finding->check, "place",
                                                  finding->place, "message", finding->message));
    puts(json_to_line(
        json_pack("{soso}", "privilege", texts_to_json(routes), "warnings", warnings)));
}

static enum status run(const struct arguments *arguments)
{
    struct error error;
    struct offline offline;
    struct registration registration;
    const char *path = flag_text(arguments, "registration", NULL);
    if (!offline_open(&offline, arguments, arguments->paths, &error) ||
        (path && (!registration_check(offline.policy, path, &error) ||
                  !registration_read(&registration, path, &error))))
        return command_fail(&error);
    const char *installed = path ? NULL : offline.registration;
    if (installed && !registration_parse(&registration, "the installed registration.json",
                                         installed, strlen(installed), &error))
        return command_fail(&error);
    offline_announce(&offline);
    const struct policy *policy = offline.policy;
    time_t now = time(NULL);
    struct list routes = policy_privilege_routes(policy, now);
    struct list all = policy_lint(policy, now);
    const char *warning = path || installed ? registration_warning(policy, &registration) : NULL;
    struct finding quota = {"quota-not-kept", "", warning};
    if (warning)
        list_add(&all, &quota);
    struct list ignored = flag_values(arguments, "ignore");
    struct list findings = {0};
    LIST_EACH (const struct finding, finding, &all)
        if (!glob_match_any(&ignored, finding->check))
            list_add(&findings, finding);
    if (text_is(flag_text(arguments, "output", "text"), "json"))
        print_json(&routes, &findings);
    else
        print_text(&routes, &findings);
    return findings.count && flag_given(arguments, "strict") ? STATUS_REFUSED : STATUS_FINE;
}

const struct command command_lint = {
    .name = "lint",
    .usage = "[--policy P]... [--strict] [-o FORMAT] [PATH...]",
    .summary = "Show errors and risks in a policy, and who can get privilege under it",
    .details =
        "Each PATH is one more --policy. To lint a file that lies over a preset, name both:\n\n"
        "  gpugate lint gke site.yaml\n\n"
        "Exits with 2 if the policy does not load. Warnings alone leave the status 0.\n",
    .flags =
        (const struct flag[]){
            FLAGS_OFFLINE_POLICY,
            {"strict", 0, NULL, "Exit with 1 if there is a warning"},
            {"ignore", 0, "CHECK", "Leave out warnings of this name; may be repeated"},
            {"registration", 0, "FILE", "For the chart's hook: fail if Helm misread the policy"},
            {"output", 'o', "FORMAT", "The format (default: text)", CHOICES("text", "json")},
            {0},
        },
    .takes_paths = true,
    .paths_optional = true,
    .run = run,
};
