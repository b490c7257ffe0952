#include "webhook/namespace_fetch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/thread.h"

#define FETCH_MEMORY_MAX (32 * MIB)
#define TOO_LATE "the API server did not answer in time"

struct waiting_review {
    TAILQ_ENTRY(waiting_review) link;
    struct http_exchange *exchange;
    double deadline;
    char name[NAMESPACE_NAME_MAX + 1];
};

/* With no `why`, the cache had the namespace, and may yet not give its labels. */
static void resume(struct namespace_fetcher *fetcher, struct http_exchange *exchange,
                   const char *name, const char *why)
{
    if (namespace_cache_state(fetcher->cache, name) == NAMESPACE_OVER_LIMIT)
        error_set(&exchange->problem, "they are larger than the limit of %zu KiB",
                  NAMESPACE_LABELS_MAX / KIB);
    else
        error_set(&exchange->problem, "%s", why ? why : "it has just been deleted");
    http_resume(exchange);
}

/* Those that wait for `name`, if given, and those due before `time`. The lock is held. */
static void resume_waiting(struct namespace_fetcher *fetcher, const char *name, double time,
                           const char *why)
{
    for (struct waiting_review *each = TAILQ_FIRST(&fetcher->waiting), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->deadline < time || (name && text_is(each->name, name))) {
            TAILQ_REMOVE(&fetcher->waiting, each, link);
            resume(fetcher, each->exchange, each->name, why);
            free(each);
        }
    }
}

void namespace_fetch_await(struct namespace_fetcher *fetcher, const char *name,
                           struct http_exchange *exchange)
{
    struct waiting_review *review = NULL;
    http_wait(exchange);
    pthread_mutex_lock(&fetcher->lock);
    if (fetcher->stopped) {
        resume(fetcher, exchange, name, "gpugate is stopping");
    } else if (strlen(name) > NAMESPACE_NAME_MAX) {
        resume(fetcher, exchange, name, "no namespace has so long a name");
    } else if (namespace_cache_state(fetcher->cache, name) != NAMESPACE_UNKNOWN) {
        resume(fetcher, exchange, name, NULL);
    } else if (!(review = calloc(1, sizeof *review))) {
        resume(fetcher, exchange, name, "out of memory");
    } else {
        review->exchange = exchange;
        review->deadline = clock_seconds() + FETCH_WAIT_SECONDS;
        memcpy(review->name, name, strlen(name));
        TAILQ_INSERT_TAIL(&fetcher->waiting, review, link);
        pthread_cond_signal(&fetcher->wake);
    }
    pthread_mutex_unlock(&fetcher->lock);
}

void namespace_fetch_overtake(struct namespace_fetcher *fetcher, const char *name)
{
    pthread_mutex_lock(&fetcher->lock);
    fetcher->overtaken |= !name || text_is(name, fetcher->name);
    pthread_mutex_unlock(&fetcher->lock);
}

void namespace_fetch_arrived(struct namespace_fetcher *fetcher, const char *name)
{
    pthread_mutex_lock(&fetcher->lock);
    resume_waiting(fetcher, name, 0, NULL);
    pthread_mutex_unlock(&fetcher->lock);
}

void namespace_fetch_expire(struct namespace_fetcher *fetcher)
{
    pthread_mutex_lock(&fetcher->lock);
    resume_waiting(fetcher, NULL, clock_seconds(), TOO_LATE);
    pthread_mutex_unlock(&fetcher->lock);
}

struct fetch {
    struct namespace_fetcher *fetcher;
    const json_t *namespace;
    struct error error;
};

static void get_namespace(void *context)
{
    struct fetch *fetch = context;
    struct kube_target target = {"v1", "namespaces", .name = fetch->fetcher->name,
                                 .metadata_only = true};
    fetch->namespace = kube_get(fetch->fetcher->kube, &target, &fetch->error);
}

/* The lock is held. An answer that was overtaken is left out, or it could undo a later change or
 * bring a deleted namespace back. Whoever still waits then causes another fetch. */
static void settle(struct namespace_fetcher *fetcher, const struct fetch *fetch)
{
    enum fetch_result result = fetch->namespace                               ? FETCH_FOUND
                               : kube_status(fetcher->kube) == KUBE_NOT_FOUND ? FETCH_ABSENT
                                                                              : FETCH_FAILED;
    fetcher->results[result]++;
    if (fetcher->overtaken)
        return;
    const char *why = result == FETCH_ABSENT ? "it does not exist" : fetch->error.text;
    const json_t *labels = member(member(fetch->namespace, "metadata"), "labels");
    if (namespace_cache_state(fetcher->cache, fetcher->name) != NAMESPACE_UNKNOWN)
        why = NULL;
    else if (result == FETCH_FOUND)
        why = namespace_cache_put(fetcher->cache, fetcher->name, labels) ? NULL : "out of memory";
    resume_waiting(fetcher, fetcher->name, 0, why);
}

static void *fetch_in_turn(void *context)
{
    struct namespace_fetcher *fetcher = context;
    pthread_mutex_lock(&fetcher->lock);
    while (!fetcher->stopped) {
        resume_waiting(fetcher, NULL, clock_seconds(), TOO_LATE);
        if (TAILQ_EMPTY(&fetcher->waiting)) {
            pthread_cond_wait(&fetcher->wake, &fetcher->lock);
            continue;
        }
        memcpy(fetcher->name, TAILQ_FIRST(&fetcher->waiting)->name, sizeof fetcher->name);
        fetcher->overtaken = false;
        pthread_mutex_unlock(&fetcher->lock);

        struct arena arena = {.limit = FETCH_MEMORY_MAX};
        struct fetch fetch = {fetcher};
        if (arena_run(&arena, get_namespace, &fetch) != ARENA_OK)
            error_set(&fetch.error, "out of memory");
        pthread_mutex_lock(&fetcher->lock);
        settle(fetcher, &fetch);
        arena_release(&arena);
    }
    pthread_mutex_unlock(&fetcher->lock);
    return NULL;
}

bool namespace_fetch_start(struct namespace_fetcher *fetcher, struct namespace_cache *cache,
                           const struct kube_config *config, struct error *error)
{
    *fetcher = (struct namespace_fetcher){cache, kube_new(config, FETCH_WAIT_SECONDS, error)};
    if (!fetcher->kube)
        return false;
    pthread_mutex_init(&fetcher->lock, NULL);
    pthread_cond_init(&fetcher->wake, NULL);
    TAILQ_INIT(&fetcher->waiting);
    if (thread_start(&fetcher->thread, fetch_in_turn, fetcher, error))
        return true;
    kube_free(fetcher->kube);
    return false;
}

void namespace_fetch_stop(struct namespace_fetcher *fetcher)
{
    pthread_mutex_lock(&fetcher->lock);
    fetcher->stopped = true;
    resume_waiting(fetcher, NULL, INFINITY, "gpugate is stopping");
    pthread_cond_signal(&fetcher->wake);
    pthread_mutex_unlock(&fetcher->lock);
    kube_stop(fetcher->kube);
    pthread_join(fetcher->thread, NULL);
    kube_free(fetcher->kube);
}
