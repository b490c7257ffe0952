/* The main thread starts the others, then keeps time for them: reloads, deadlines, shutdown. */
#include "webhook/server.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "tls/certificate.h"
#include "webhook/cpus.h"
#include "webhook/port.h"
#include "webhook/reload.h"

#define TICK_MS 500
#define FINISH_TICK_MS 20
#define MAPPED_ALLOCATION_MIN (256 * KIB)

static sigset_t handled_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

static void prepare_process(void)
{
    sigset_t signals = handled_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);

    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    /* Unless these are set, glibc raises them after a large body and then keeps such memory. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_ALLOCATION_MIN);
    mallopt(M_TRIM_THRESHOLD, 4 * MAPPED_ALLOCATION_MIN);
}

static bool read_client_authority(struct server *server, const char *path, struct error *error)
{
    const struct file *authority = file_read(path, error);
    if (!authority || !certificate_check_authority(authority, error))
        return false;
    server->client_authority = buffer_text(&authority->content);
    return true;
}

static bool load_and_bind(struct server *server, const struct server_options *options,
                          struct error *error)
{
    return reload_start(server, options, error) &&
           (!options->client_authority ||
            read_client_authority(server, options->client_authority, error)) &&
           listener_open(&server->https.listener, options->listen, error) &&
           (!options->metrics_listen ||
            listener_open(&server->plain.listener, options->metrics_listen, error));
}

static bool start_ports(struct server *server, const struct server_options *options,
                        struct error *error)
{
    unsigned cpus = cpus_available("");
    unsigned threads = options->threads             ? options->threads
                       : cpus < THREADS_DEFAULT_MAX ? cpus
                                                    : THREADS_DEFAULT_MAX;
    json_t *fields =
        json_pack("{ssss*siss}", "listen", server->https.listener.address, "metricsListen",
                  options->metrics_listen ? server->plain.listener.address : NULL, "threads",
                  (int)threads, "version", GPUGATE_VERSION);
    if (!port_start(&server->https, threads, error) ||
        (options->metrics_listen && !port_start(&server->plain, 1, error)))
        return false;
    reload_log_policy(server);
    log_fields(LOG_INFO, "serving", fields);
    return true;
}

/* Waits for a signal, or else does the periodic work. Returns whether it was told to stop. */
static bool tick(struct server *server, unsigned milliseconds)
{
    sigset_t signals = handled_signals();
    int received =
        sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = milliseconds * 1000000L});
    if (received == SIGTERM || received == SIGINT)
        return true;
    reload_look(server, received == SIGHUP);
    port_sweep(&server->https, milliseconds);
    port_sweep(&server->plain, milliseconds);
    return false;
}

/* The API server goes on calling until it learns that the pod has left the Service. */
static void drain(struct server *server, unsigned delay)
{
    server->draining = true;
    log_message(LOG_INFO, "shutting down in %u s", delay);
    double deadline = clock_seconds() + delay;
    while (clock_seconds() < deadline && !tick(server, TICK_MS))
        continue;

    deadline = clock_seconds() + REQUEST_SECONDS;
    while (!tick(server, FINISH_TICK_MS) && connections_busy(&server->https.connections) > 0 &&
           clock_seconds() < deadline)
        continue;
}

bool server_run(const struct server_options *options, struct error *error)
{
    struct server *server = ARENA_NEW(struct server);
    server->https = (struct port){server, .secure = true};
    server->plain = (struct port){server};
    server->large_review.threshold = REVIEW_MEMORY_ORDINARY;
    metrics_init(&server->metrics);
    prepare_process();

    bool logging = load_and_bind(server, options, error) && log_start(options->log_level, error);
    bool serving = logging && start_ports(server, options, error);
    if (serving) {
        while (!tick(server, TICK_MS))
            continue;
        drain(server, options->shutdown_delay);
    }
    port_stop(&server->https);
    port_stop(&server->plain);
    if (serving)
        log_message(LOG_INFO, "stopped");
    if (logging)
        log_stop();
    reload_stop(server);
    metrics_free(&server->metrics);
    return serving;
}
