/* Namespaces' labels by name, and nothing else of them. For any thread. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "base/arena.h"
#include "codec/json.h"

/* Of one namespace's keys and values together. In some clusters a tenant writes them. */
#define NAMESPACE_LABELS_MAX (16 * KIB)

/* Initialise `lock`, and leave the rest zero. */
struct namespace_cache {
    pthread_mutex_t lock;
    void *tree;
    LIST_HEAD(, cached_namespace) all;
    atomic_size_t count;
};

enum namespace_state { NAMESPACE_UNKNOWN, NAMESPACE_KNOWN, NAMESPACE_OVER_LIMIT };

enum namespace_state namespace_cache_state(struct namespace_cache *cache, const char *name);

/* A map in the running arena; NULL unless the namespace is NAMESPACE_KNOWN. */
json_t *namespace_cache_labels(struct namespace_cache *cache, const char *name);

/* Adds or replaces. Needs no arena, and fails only if memory is short. */
bool namespace_cache_put(struct namespace_cache *cache, const char *name, const json_t *labels);
void namespace_cache_drop(struct namespace_cache *cache, const char *name);

/* A sweep drops what has not been put since the last mark. */
void namespace_cache_mark(struct namespace_cache *cache);
void namespace_cache_sweep(struct namespace_cache *cache);
