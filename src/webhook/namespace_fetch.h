/* Reviews that wait for a namespace which the cache lacks, and the thread that asks for it. */
#pragma once

#include "api/objects.h"
#include "http/exchange.h"
#include "webhook/namespace_cache.h"

/* Well within a webhook's timeout: past that, one that fails open would admit the pod. */
#define FETCH_WAIT_SECONDS 2

/* Of a namespace's name, in Kubernetes. */
#define NAMESPACE_NAME_MAX 63

enum fetch_result { FETCH_FOUND, FETCH_ABSENT, FETCH_FAILED, FETCH_RESULTS };

struct namespace_fetcher {
    struct namespace_cache *cache;
    struct kube *kube;
    atomic_uint results[FETCH_RESULTS];

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    TAILQ_HEAD(, waiting_review) waiting; /* oldest first */
    char name[NAMESPACE_NAME_MAX + 1];    /* being fetched */
    bool overtaken;                       /* by news that may be later than the answer */
    bool stopped;
};

bool namespace_fetch_start(struct namespace_fetcher *fetcher, struct namespace_cache *cache,
                           const struct kube_config *config, struct error *error);

/* Resumes every exchange; none waits after this. */
void namespace_fetch_stop(struct namespace_fetcher *fetcher);

/* Makes the exchange wait until the cache has the namespace, or it is known that it will not.
 * When it is resumed, its `problem` says why the labels would still be missing. */
void namespace_fetch_await(struct namespace_fetcher *fetcher, const char *name,
                           struct http_exchange *exchange);

/* Call before the cache is told anything that was not fetched: of `name`, or with NULL of all. */
void namespace_fetch_overtake(struct namespace_fetcher *fetcher, const char *name);

/* Call after the namespace is put in the cache. */
void namespace_fetch_arrived(struct namespace_fetcher *fetcher, const char *name);

/* Ends the waits that are overdue. Call a few times a second. */
void namespace_fetch_expire(struct namespace_fetcher *fetcher);
