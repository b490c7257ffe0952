/* The main thread starts the others, then keeps time for them: reloads, deadlines, shutdown. */
#include "webhook/server.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "tls/certificate.h"
#include "webhook/cpus.h"
#include "webhook/routes.h"

#define TICK_MS 500
#define FINISH_TICK_MS 20
#define MAPPED_ALLOCATION_MIN (256 * KIB)

static sigset_t signals;

static void prepare_process(void)
{
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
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

static bool read_client_authority(struct service *service, const char *path, struct error *error)
{
    const struct file *authority = file_read(path, error);
    if (!authority || !certificate_check_authority(authority, error))
        return false;
    service->https.site.client_authority = buffer_text(&authority->content);
    return true;
}

static int copy_certificate(void *service, gnutls_pcert_st **chain, unsigned *length,
                            gnutls_privkey_t *key)
{
    struct snapshot *snapshot =
        file_watch_acquire(&((struct service *)service)->files[RELOAD_CERTIFICATE]);
    int status = certificate_copy(snapshot->value, chain, length, key);
    snapshot_release(snapshot);
    return status;
}

static bool load_and_bind(struct service *service, const struct server_options *options,
                          struct error *error)
{
    service->files[RELOAD_POLICY].names = options->policies;
    list_add(&service->files[RELOAD_CERTIFICATE].names, options->certificate);
    list_add(&service->files[RELOAD_CERTIFICATE].names, options->key);
    return reload_start(service->files, options->watch_namespaces, error) &&
           (!options->client_authority ||
            read_client_authority(service, options->client_authority, error)) &&
           listener_open(&service->https.listener, options->listen, error) &&
           (!options->metrics_listen ||
            listener_open(&service->plain.listener, options->metrics_listen, error));
}

static bool start_watching(struct service *service, const struct server_options *options,
                           struct error *error)
{
    if (!options->watch_namespaces)
        return true;
    const struct kube_config *config = kube_config_load(options->kubeconfig, error);
    service->namespaces = config ? namespace_watch_start(config, error) : NULL;
    return service->namespaces || error_prefix(error, "--watch-namespaces: ");
}

static bool start_serving(struct service *service, const struct server_options *options,
                          struct error *error)
{
    unsigned cpus = cpus_available("");
    unsigned threads = options->threads             ? options->threads
                       : cpus < THREADS_DEFAULT_MAX ? cpus
                                                    : THREADS_DEFAULT_MAX;
    json_t *fields =
        json_pack("{ssss*siss}", "listen", service->https.listener.address, "metricsListen",
                  options->metrics_listen ? service->plain.listener.address : NULL, "threads",
                  (int)threads, "version", GPUGATE_VERSION);
    if (!http_server_start(&service->https, threads, error) ||
        (options->metrics_listen && !http_server_start(&service->plain, 1, error)))
        return false;
    reload_announce_policy(service->files, &service->metrics);
    log_fields(LOG_INFO, "serving", fields);
    return true;
}

/* Waits for a signal, or else does the periodic work. Returns whether it was told to stop. */
static bool tick(struct service *service, unsigned milliseconds)
{
    int received =
        sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = milliseconds * 1000000L});
    if (received == SIGTERM || received == SIGINT)
        return true;
    reload_look(service->files, &service->metrics, received == SIGHUP);
    if (service->namespaces)
        namespace_fetch_expire(&service->namespaces->fetcher);
    http_server_sweep(&service->https, milliseconds);
    http_server_sweep(&service->plain, milliseconds);
    return false;
}

/* The API server goes on calling until it learns that the pod has left the Service, and
 * even after that on a connection that stays open. */
static void drain(struct service *service, unsigned delay)
{
    service->https.site.closing = true;
    log_message(LOG_INFO, "shutting down in %u s", delay);
    double deadline = clock_seconds() + delay;
    while (clock_seconds() < deadline && !tick(service, TICK_MS))
        continue;

    deadline = clock_seconds() + REQUEST_SECONDS;
    while (!tick(service, FINISH_TICK_MS) && service->https.connections.busy > 0 &&
           clock_seconds() < deadline)
        continue;
}

bool server_run(const struct server_options *options, struct error *error)
{
    struct service *service = ARENA_NEW(struct service);
    service->https = (struct http_server){{routes_https, service}, copy_certificate};
    service->plain = (struct http_server){{routes_plain, service}};
    service->options = options->webhooks;
    service->settled_at = clock_seconds() + options->settle;
    service->large_review.threshold = REVIEW_MEMORY_ORDINARY;
    pthread_mutex_init(&service->metrics.lock, NULL);
    prepare_process();

    bool logging = load_and_bind(service, options, error) && log_start(options->log_level, error);
    bool serving = logging && start_watching(service, options, error) &&
                   start_serving(service, options, error);
    if (serving) {
        while (!tick(service, TICK_MS))
            continue;
        drain(service, options->shutdown_delay);
    }
    namespace_watch_stop(service->namespaces);
    http_server_stop(&service->https);
    http_server_stop(&service->plain);
    if (serving)
        log_message(LOG_INFO, "stopped");
    if (logging)
        log_stop();
    file_watch_stop(&service->files[RELOAD_POLICY]);
    file_watch_stop(&service->files[RELOAD_CERTIFICATE]);
    namespace_watch_free(service->namespaces);
    metrics_free(&service->metrics);
    return serving;
}
