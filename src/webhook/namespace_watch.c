#include "webhook/namespace_watch.h"

#include "api/follow.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

#define SILENCE_SECONDS 15
#define LOG_SECONDS 10
#define PROBE_MEMORY_MAX (32 * MIB)

static const struct kube_target all_namespaces = {"v1", "namespaces", .metadata_only = true};

static void begin_list(void *context)
{
    namespace_cache_mark(&((struct namespace_watch *)context)->cache);
}

static void end_list(void *context)
{
    struct namespace_watch *watch = context;
    namespace_fetch_overtake(&watch->fetcher, NULL);
    namespace_cache_sweep(&watch->cache);
    watch->listed = true;
    log_message(LOG_INFO, "listed %zu namespaces", (size_t)watch->cache.count);
}

static void put(void *context, json_t *namespace)
{
    struct namespace_watch *watch = context;
    const char *name = kube_name(namespace);
    namespace_fetch_overtake(&watch->fetcher, name);
    if (!namespace_cache_put(&watch->cache, name, member(member(namespace, "metadata"), "labels")))
        arena_abandon(ARENA_BUSY);
    namespace_fetch_arrived(&watch->fetcher, name);
}

static void drop(void *context, json_t *namespace)
{
    struct namespace_watch *watch = context;
    namespace_fetch_overtake(&watch->fetcher, kube_name(namespace));
    namespace_cache_drop(&watch->cache, kube_name(namespace));
}

static void confirm(void *context)
{
    struct namespace_watch *watch = context;
    watch->confirmed = clock_seconds();
    if (watch->failing)
        log_message(LOG_INFO, "namespaces are being followed again");
    watch->failing = false;
}

static void fail(void *context, const struct error *error)
{
    struct namespace_watch *watch = context;
    bool forbidden = kube_status(watch->kube) == KUBE_FORBIDDEN;
    watch->failures++;
    /* It tries every second. */
    if (watch->failing && watch->logged_status == kube_status(watch->kube) &&
        clock_seconds() - watch->logged < LOG_SECONDS)
        return;
    watch->failing = true;
    watch->logged = clock_seconds();
    watch->logged_status = kube_status(watch->kube);
    log_message(forbidden ? LOG_ERROR : LOG_WARN, "cannot follow namespaces: %s%s", error->text,
                forbidden ? "; --watch-namespaces needs get, list and watch on namespaces" : "");
}

struct probe {
    struct kube *kube;
    bool passed;
    struct error error;
};

/* A list alone would make the server ready, and the lack of these two rights would show later. */
static void try_get_and_watch(void *context)
{
    struct probe *probe = context;
    struct kube_target one = all_namespaces;
    struct kube_target few = all_namespaces;
    one.name = "default";
    few.field_selector = "metadata.name=default";
    /* Any version will do. For the newest, an API server on an older etcd can wait 3 seconds. */
    const char *query[] = {"watch", "true", "resourceVersion", "0", "timeoutSeconds", "1", NULL};
    struct kube_request watch = {"GET", kube_path(&few, query, &probe->error),
                                 kube_accept(&few, false)};
    probe->passed =
        kube_ask(probe->kube, &watch, NULL, &probe->error) &&
        (kube_get(probe->kube, &one, &probe->error) || kube_status(probe->kube) == KUBE_NOT_FOUND);
}

static void *follow(void *context)
{
    struct namespace_watch *watch = context;
    struct probe probe = {watch->kube};
    while (!probe.passed) {
        struct arena arena = {.limit = PROBE_MEMORY_MAX};
        if (arena_run(&arena, try_get_and_watch, &probe) != ARENA_OK)
            error_set(&probe.error, "out of memory");
        arena_release(&arena);
        if (!probe.passed && kube_pause(watch->kube, 0))
            fail(watch, &probe.error);
        if (!kube_pause(watch->kube, probe.passed ? 0 : kube_back_off(watch->failures)))
            return NULL;
    }
    kube_follow(watch->kube, &all_namespaces,
                &(struct kube_follower){watch, .is_urgent = true, .begin_list = begin_list,
                                        .end_list = end_list, .put = put, .drop = drop,
                                        .confirm = confirm, .fail = fail});
    return NULL;
}

struct namespace_watch *namespace_watch_start(const struct kube_config *config, struct error *error)
{
    struct namespace_watch *watch = ARENA_NEW(struct namespace_watch);
    pthread_mutex_init(&watch->cache.lock, NULL);
    watch->confirmed = clock_seconds();
    if (!namespace_fetch_start(&watch->fetcher, &watch->cache, config, error))
        return NULL;
    watch->kube = kube_new(config, SILENCE_SECONDS, error);
    if (watch->kube && thread_start(&watch->thread, follow, watch, error))
        return watch;
    kube_free(watch->kube);
    namespace_fetch_stop(&watch->fetcher);
    return NULL;
}

void namespace_watch_stop(struct namespace_watch *watch)
{
    if (!watch)
        return;
    kube_stop(watch->kube);
    pthread_join(watch->thread, NULL);
    kube_free(watch->kube);
    namespace_fetch_stop(&watch->fetcher);
}

void namespace_watch_free(struct namespace_watch *watch)
{
    if (!watch)
        return;
    namespace_cache_mark(&watch->cache);
    namespace_cache_sweep(&watch->cache);
}

void namespace_watch_write_metrics(const struct namespace_watch *watch,
                                   struct prometheus_page *page)
{
    static const char *const results[FETCH_RESULTS] = {"found", "absent", "failed"};
    prometheus_single(page, "gpugate_namespace_cache_age_seconds", "gauge",
                      "Time since the API server last showed the cache to be current.",
                      clock_seconds() - watch->confirmed);
    prometheus_single(page, "gpugate_namespaces_cached", "gauge", "Namespaces in the cache.",
                      (double)watch->cache.count);
    prometheus_single(page, "gpugate_namespace_watch_failures_total", "counter",
                      "Lists and watches of namespaces that failed.", watch->failures);
    prometheus_begin(page, "gpugate_namespace_fetches_total", "counter",
                     "Requests for a namespace that a review needed and the cache lacked.");
    for (enum fetch_result result = 0; result < FETCH_RESULTS; result++)
        prometheus_sample(page, text_format("{result=\"%s\"}", results[result]),
                          watch->fetcher.results[result]);
}
