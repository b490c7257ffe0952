#include "cli/command.h"
#include "webhook/server.h"

#define THREADS_MAX 64
#define SECONDS_MAX 3600

static enum status run(const struct arguments *arguments)
{
    struct server_options options = {
        .policies = flag_policies(arguments),
        .listen = flag_text(arguments, "listen", "127.0.0.1:8443"),
        .metrics_listen = flag_text(arguments, "metrics-listen", NULL),
        .certificate = flag_text(arguments, "tls-cert", NULL),
        .key = flag_text(arguments, "tls-key", NULL),
        .client_authority = flag_text(arguments, "client-ca", NULL),
        .log_level = log_level_named(flag_text(arguments, "log-level", "info")),
        .webhooks.mutate_workloads = flag_given(arguments, "mutate-workloads"),
        .watch_namespaces = flag_given(arguments, "watch-namespaces"),
        .kubeconfig = flag_text(arguments, "kubeconfig", NULL),
    };
    if (!options.certificate || !options.key)
        return command_misuse(arguments->command,
                              "--tls-cert and --tls-key are needed; `gpugate certs` makes them");
    if (options.kubeconfig && !options.watch_namespaces)
        return command_misuse(arguments->command, "--kubeconfig is only for --watch-namespaces");

    struct error error;
    if (!flag_number(arguments, "threads", 1, THREADS_MAX, &options.threads, &error) ||
        !flag_number(arguments, "settle", 0, SECONDS_MAX, &options.settle, &error) ||
        !flag_number(arguments, "shutdown-delay", 0, SECONDS_MAX, &options.shutdown_delay,
                     &error) ||
        !server_run(&options, &error))
        return command_fail(&error);
    return STATUS_FINE;
}

const struct command command_serve = {
    .name = "serve",
    .usage = "[--policy P]... [--listen ADDR:PORT] --tls-cert F --tls-key F",
    .summary = "Run the admission webhook",
    .details = "Answers POST /mutate and /validate, and GET /healthz and /readyz. Reloads the\n"
               "policy and the certificate when their files change. Logs JSON to standard error.\n",
    .flags =
        (const struct flag[]){
            FLAG_POLICY,
            {"listen", 0, "ADDR:PORT", "HTTPS; :PORT is every address (default: 127.0.0.1:8443)"},
            {"tls-cert", 0, "F", "The certificate and its chain, in PEM"},
            {"tls-key", 0, "F", "Its key, in PEM"},
            {"client-ca", 0, "F", "Take reviews only with a client certificate from this CA"},
            {"mutate-workloads", 0, NULL,
             "Put what a queue or an SCC reads into pod templates too"},
            {"watch-namespaces", 0, NULL,
             "Read namespaces' labels from the cluster, for selectors"},
            {"kubeconfig", 0, "F", "For that (default: KUBECONFIG, then the pod's account)"},
            {"metrics-listen", 0, "ADDR:PORT", "Plain HTTP for /metrics and the probes"},
            {"settle", 0, "SECONDS",
             "So long after start, admit what an older replica did not hide"},
            {"shutdown-delay", 0, "SECONDS", "Keep answering this long after SIGTERM (default: 0)"},
            {"threads", 0, "N", "Worker threads (default: the CPU quota, at most 4)"},
            {"log-level", 0, "L", "The least level to log (default: info)", log_level_names},
            {0},
        },
    .run = run,
};
