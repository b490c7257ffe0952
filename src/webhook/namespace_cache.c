#include "webhook/namespace_cache.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct cached_namespace {
    const char *name;
    LIST_ENTRY(cached_namespace) link;
    bool marked;
    bool over_limit;
    char texts[]; /* the name; each key and its value; "" */
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* This and the next are called with the lock held. */
static struct cached_namespace *find(struct namespace_cache *cache, const char *name)
{
    struct cached_namespace **found = tfind(&name, &cache->tree, compare_names);
    return found ? *found : NULL;
}

static void drop(struct namespace_cache *cache, struct cached_namespace *entry)
{
    tdelete(entry, &cache->tree, compare_names);
    LIST_REMOVE(entry, link);
    cache->count--;
    free(entry);
}

enum namespace_state namespace_cache_state(struct namespace_cache *cache, const char *name)
{
    pthread_mutex_lock(&cache->lock);
    const struct cached_namespace *entry = find(cache, name);
    enum namespace_state state = !entry              ? NAMESPACE_UNKNOWN
                                 : entry->over_limit ? NAMESPACE_OVER_LIMIT
                                                     : NAMESPACE_KNOWN;
    pthread_mutex_unlock(&cache->lock);
    return state;
}

static const char *after(const char *text)
{
    return strchr(text, '\0') + 1;
}

struct lookup {
    struct namespace_cache *cache;
    const char *name;
    json_t *labels;
};

static void unpack(void *context)
{
    struct lookup *lookup = context;
    const struct cached_namespace *entry = find(lookup->cache, lookup->name);
    if (!entry || entry->over_limit)
        return;
    lookup->labels = json_object();
    for (const char *key = after(entry->texts); *key; key = after(after(key)))
        json_object_set_new_nocheck(lookup->labels, key, json_string_nocheck(after(key)));
}

static void unlock(void *context)
{
    pthread_mutex_unlock(&((struct lookup *)context)->cache->lock);
}

json_t *namespace_cache_labels(struct namespace_cache *cache, const char *name)
{
    struct lookup lookup = {cache, name};
    pthread_mutex_lock(&cache->lock);
    arena_guard(unpack, unlock, &lookup);
    return lookup.labels;
}

static struct cached_namespace *pack(const char *name, const json_t *labels)
{
    size_t size = 0;
    MEMBER_EACH (key, value, labels)
        size += strlen(key) + json_string_length(value) + 2;
    bool over_limit = size > NAMESPACE_LABELS_MAX;
    struct cached_namespace *entry =
        calloc(1, sizeof *entry + strlen(name) + 2 + (over_limit ? 0 : size));
    if (!entry)
        return NULL;
    entry->name = entry->texts;
    entry->over_limit = over_limit;
    char *end = stpcpy(entry->texts, name) + 1;
    MEMBER_EACH (key, value, over_limit ? NULL : labels)
        if (*key && json_is_string(value))
            end = stpcpy(stpcpy(end, key) + 1, json_string_value(value)) + 1;
    return entry;
}

bool namespace_cache_put(struct namespace_cache *cache, const char *name, const json_t *labels)
{
    struct cached_namespace *entry = pack(name, labels);
    pthread_mutex_lock(&cache->lock);
    struct cached_namespace *old = find(cache, name);
    if (old)
        drop(cache, old);
    bool added = entry && tsearch(entry, &cache->tree, compare_names);
    if (added) {
        LIST_INSERT_HEAD(&cache->all, entry, link);
        cache->count++;
    } else {
        free(entry);
    }
    pthread_mutex_unlock(&cache->lock);
    return added;
}

void namespace_cache_drop(struct namespace_cache *cache, const char *name)
{
    pthread_mutex_lock(&cache->lock);
    struct cached_namespace *entry = find(cache, name);
    if (entry)
        drop(cache, entry);
    pthread_mutex_unlock(&cache->lock);
}

void namespace_cache_mark(struct namespace_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    for (struct cached_namespace *each = LIST_FIRST(&cache->all); each;
         each = LIST_NEXT(each, link))
        each->marked = true;
    pthread_mutex_unlock(&cache->lock);
}

void namespace_cache_sweep(struct namespace_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    for (struct cached_namespace *each = LIST_FIRST(&cache->all), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        if (each->marked)
            drop(cache, each);
    }
    pthread_mutex_unlock(&cache->lock);
}
