#include "control/writer.h"

#include <signal.h>

#include "control/worker.h"
#include "engine/load.h"
#include "http/server.h"
#include "webhook/reload.h"

#define TICK_MS 500

struct writer {
    struct file_watch files[WATCH_COUNT];
    atomic_bool reload_failing[WATCH_COUNT];
    struct list workers;
    struct http_server http;
};

static const char *task_label(const struct worker *worker)
{
    return text_format("{task=\"%s\"}", worker->task->name);
}

static void write_metrics(void *context)
{
    struct prometheus_page *page = context;
    struct writer *writer = page->context;
    prometheus_begin(page, "gpugate_control_failing", "gauge",
                     "1 while the task's last pass, or a write in it, has failed.");
    LIST_EACH (const struct worker, worker, &writer->workers)
        prometheus_sample(page, task_label(worker), worker->failing);
    prometheus_begin(page, "gpugate_control_last_success_timestamp_seconds", "gauge",
                     "When a pass of the task last ended with no failure.");
    LIST_EACH (const struct worker, worker, &writer->workers)
        prometheus_sample(page, task_label(worker), (double)worker->last_success);
    prometheus_begin(page, "gpugate_control_writes_total", "counter",
                     "Objects that the task made, changed or deleted.");
    LIST_EACH (const struct worker, worker, &writer->workers)
        prometheus_sample(page, task_label(worker), (double)worker->writes);
    prometheus_single(page, "gpugate_control_policy_reload_failing", "gauge",
                      "1 while the policy's files do not load, and an older policy is in force.",
                      writer->reload_failing[WATCH_POLICY] ||
                          writer->reload_failing[WATCH_REGISTRATION]);
    LIST_EACH (struct worker, worker, &writer->workers)
        worker_add_metrics(worker, &page->text);
}

static void answer_metrics(struct http_exchange *exchange)
{
    prometheus_reply(exchange, write_metrics, exchange->site->context);
}

static void answer_readiness(struct http_exchange *exchange)
{
    const struct writer *writer = exchange->site->context;
    LIST_EACH (const struct worker, worker, &writer->workers) {
        if (!worker->ready) {
            http_reject(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                        "a task has not yet finished a pass; the log says why");
            return;
        }
    }
    http_reply_ok(exchange);
}

/* With no file, every namespace is sent. */
static const void *make_registration(const struct list *files, struct error *error)
{
    struct registration *registration = ARENA_NEW(struct registration);
    const struct file *file = list_at(files, 0);
    return !file || registration_parse(registration, file->name, file->content.bytes,
                                       file->content.length, error)
               ? registration
               : NULL;
}

static void look_at(struct writer *writer, int which, bool at_once)
{
    const char *what = which == WATCH_POLICY ? "policy" : "registration";
    struct error error;
    enum file_watch_result result = file_watch_look(&writer->files[which], at_once, &error);
    if (result != FILES_UNCHANGED)
        writer->reload_failing[which] = result == FILES_FAILED;
    if (result == FILES_FAILED)
        log_message(LOG_ERROR, "%s reload failed, so the last good one stays in force: %s", what,
                    error.text);
    if (result != FILES_RELOADED)
        return;
    log_message(LOG_INFO, "%s reloaded", what);
    LIST_EACH (struct worker, worker, &writer->workers)
        worker_wake(worker);
}

static bool run_until_signalled(struct writer *writer, const char *address, const sigset_t *signals,
                                struct error *error)
{
    static const struct http_route routes[] = {{"/metrics", answer_metrics},
                                               {"/healthz", http_reply_ok},
                                               {"/readyz", answer_readiness},
                                               {0}};
    writer->http.site.routes = routes;
    writer->http.site.context = writer;
    if (address && !(listener_open(&writer->http.listener, address, error) &&
                     http_server_start(&writer->http, 1, error)))
        return false;
    LIST_EACH (struct worker, worker, &writer->workers)
        if (!worker_start(worker, error))
            return false;
    log_fields(LOG_INFO, "started",
               json_pack("{ss*ss}", "metricsListen", address ? writer->http.listener.address : NULL,
                         "version", GPUGATE_VERSION));
    for (;;) {
        int received = sigtimedwait(signals, NULL, &(struct timespec){0, TICK_MS * 1000000L});
        if (received == SIGTERM || received == SIGINT)
            return true;
        for (int which = 0; which < WATCH_COUNT; which++)
            look_at(writer, which, received == SIGHUP);
        http_server_sweep(&writer->http, TICK_MS);
    }
}

static bool run_once(const struct writer *writer, struct error *error)
{
    struct list failed = {0};
    LIST_EACH (struct worker, worker, &writer->workers)
        if (!worker_run_once(worker))
            list_add(&failed, text_format("--%s", worker->task->name));
    return failed.count == 0 ||
           error_set(error, "%s failed; the log above says why", text_join(&failed, " and "));
}

bool writer_run(const struct writer_options *options, struct error *error)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    if (!options->once)
        pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);

    struct writer *writer = ARENA_NEW(struct writer);
    writer->files[WATCH_POLICY] = reload_policy_watch(options->policies);
    writer->files[WATCH_REGISTRATION] =
        (struct file_watch){list_of((const char *[]){options->registration, NULL}),
                            POLICY_MEMORY_MAX, file_read, make_registration};
    bool opened = file_watch_start(&writer->files[WATCH_POLICY], error) &&
                  file_watch_start(&writer->files[WATCH_REGISTRATION], error);
    LIST_EACH (const struct task, task, &options->tasks) {
        struct worker *worker = ARENA_NEW(struct worker);
        *worker = (struct worker){task, &options->settings, options->config, writer->files};
        list_add(&writer->workers, worker);
        opened = opened && worker_open(worker, error);
    }
    bool logging = opened && log_start(options->log_level, error);
    bool succeeded =
        logging &&
        (options->once ? run_once(writer, error)
                       : run_until_signalled(writer, options->metrics_listen, &signals, error));
    http_server_stop(&writer->http);
    LIST_EACH (struct worker, worker, &writer->workers)
        worker_close(worker);
    if (logging)
        log_stop();
    for (int which = 0; which < WATCH_COUNT; which++)
        file_watch_stop(&writer->files[which]);
    return succeeded;
}
