#include "cli/command.h"
#include "control/writer.h"
#include "engine/load.h"

#define DAYS_MAX 36500
#define SECONDS_MAX 86400

/* The chart's rule, for a run by hand: on OpenShift, the presets' own accounts get the SCC. One
 * that only a site's file assigns may be meant for something else, such as a cloud role. */
static bool add_preset_accounts(const struct list *policies, struct list *accounts,
                                struct error *error)
{
    struct list presets = {0};
    bool on_openshift = false;
    LIST_EACH (const char, name, policies) {
        if (policy_is_preset(name)) {
            list_add(&presets, name);
            on_openshift |= text_starts(name, "openshift");
        }
    }
    if (!on_openshift)
        return true;
    const struct policy *policy = policy_load(&presets, error);
    if (!policy)
        return false;
    LIST_EACH (const struct profile, profile, &policy->profiles)
        if (*profile->account)
            list_add(accounts, profile->account);
    return true;
}

static enum status run(const struct arguments *arguments)
{
    static const struct task *const tasks[] = {&task_certificates, &task_accounts, &task_quotas,
                                               &task_reports};
    struct writer_options options = {
        .settings = {flag_text(arguments, "name", "gpugate"),
                     flag_text(arguments, "namespace", "gpugate"),
                     flag_values(arguments, "scc-account"), .days = 365, .overlap = 900,
                     .interval = 300},
        .policies = flag_policies(arguments),
        .registration = flag_text(arguments, "registration", NULL),
        .metrics_listen = flag_text(arguments, "metrics-listen", NULL),
        .log_level = log_level_named(flag_text(arguments, "log-level", "info")),
        .once = flag_given(arguments, "once"),
    };
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++)
        if (flag_given(arguments, tasks[i]->name))
            list_add(&options.tasks, tasks[i]);
    if (options.tasks.count == 0)
        return command_misuse(
            arguments->command,
            "give at least one of --accounts, --certificates, --quotas and --reports");
    if (options.once && options.metrics_listen)
        return command_misuse(arguments->command, "--once serves no metrics");

    struct task_settings *settings = &options.settings;
    struct error error;
    if (!flag_number(arguments, "days", 1, DAYS_MAX, &settings->days, &error) ||
        !flag_number(arguments, "overlap", 1, SECONDS_MAX, &settings->overlap, &error) ||
        !flag_number(arguments, "interval", 1, SECONDS_MAX, &settings->interval, &error))
        return command_fail(&error);
    /* Renewal begins with a third of the time left, and must end well within that. */
    if (settings->overlap > settings->days * (SECONDS_MAX / 12))
        return command_misuse(arguments->command, "--overlap may be at most a twelfth of --days");
    if ((settings->scc_accounts.count == 0 &&
         !add_preset_accounts(&options.policies, &settings->scc_accounts, &error)) ||
        !(options.config = kube_config_find(flag_text(arguments, "kubeconfig", NULL),
                                            flag_text(arguments, "context", NULL), &error)) ||
        !writer_run(&options, &error))
        return command_fail(&error);
    return STATUS_FINE;
}

const struct command command_control = {
    .name = "control",
    .usage = "[--policy P]... [--accounts] [--certificates] [--quotas] [--reports] [--once]",
    .summary = "Keep a cluster's accounts, certificates, quotas and reports current",
    .details = "The only command that writes to a cluster. Each job is opt-in. Reloads the policy\n"
               "when its files change. Logs JSON to standard error.\n",
    .flags =
        (const struct flag[]){
            FLAG_POLICY,
            {"accounts", 0, NULL, "Make the accounts that profiles assign"},
            {"certificates", 0, NULL, "Renew the serving certificate, and write each caBundle"},
            {"quotas", 0, NULL, "Keep each namespace's gpuQuota as a ResourceQuota"},
            {"reports", 0, NULL, "Write the audit as PolicyReports"},
            {"once", 0, NULL, "Do what is due now, then exit"},
            {"kubeconfig", 0, "F", "Default: KUBECONFIG, the pod's account, ~/.kube/config"},
            {"context", 0, "NAME", "The kubeconfig's context (default: its current one)"},
            {"name", 0, "NAME", "The Service's and webhook configurations' (default: gpugate)"},
            {"namespace", 'n', "NS", "Where gpugate is installed (default: gpugate)"},
            {"registration", 0, "FILE",
             "From the chart: leave alone the namespaces it does not send"},
            {"scc-account", 0, "NAME", "Bind this account to the privileged SCC; repeatable"},
            {"days", 0, "N", "How long a certificate is valid (default: 365)"},
            {"overlap", 0, "SECONDS", "The wait between a rotation's steps (default: 900)"},
            {"interval", 0, "SECONDS",
             "The wait between audits, and counts of quotas (default: 300)"},
            {"metrics-listen", 0, "ADDR:PORT", "Plain HTTP for /metrics and the probes"},
            {"log-level", 0, "L", "The least level to log (default: info)", log_level_names},
            {0},
        },
    .run = run,
};
