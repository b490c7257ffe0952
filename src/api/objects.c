#include "api/objects.h"

#include <string.h>

#include "base/arena.h"
#include "codec/json.h"
#include "codec/json_stream.h"

#define PAGE_ITEMS "500"
#define ITEM_MEMORY_MAX (256 * MIB)
#define TOKEN_SIZE (4 * KIB)
#define FIELD_MANAGER "gpugate"

const char *kube_name(const json_t *object)
{
    return member_text(member(object, "metadata"), "name");
}

static json_t *exchange(struct kube *kube, const char *method, const struct kube_target *target,
                        const char *content_type, const json_t *body, struct error *error)
{
    const char *query[] = {"fieldManager", body ? FIELD_MANAGER : NULL, NULL};
    struct kube_request request = {method, kube_path(target, query, error),
                                   kube_accept(target, false), content_type,
                                   body ? json_to_line(body) : NULL};
    return kube_ask(kube, &request, NULL, error) ? kube_read(kube, EOF, error) : NULL;
}

json_t *kube_get(struct kube *kube, const struct kube_target *target, struct error *error)
{
    return exchange(kube, "GET", target, NULL, NULL, error);
}

json_t *kube_create(struct kube *kube, const struct kube_target *target, const json_t *object,
                    struct error *error)
{
    struct kube_target collection = *target;
    collection.name = NULL;
    return exchange(kube, "POST", &collection, "application/json", object, error);
}

json_t *kube_replace(struct kube *kube, const struct kube_target *target, const json_t *object,
                     struct error *error)
{
    return exchange(kube, "PUT", target, "application/json", object, error);
}

bool kube_namespace_is_going(const struct kube *kube, const struct error *error)
{
    return kube_status(kube) == KUBE_FORBIDDEN && strstr(error->text, "it is being terminated");
}

bool kube_delete(struct kube *kube, const struct kube_target *target, const json_t *seen,
                 struct error *error)
{
    json_t *metadata = member(seen, "metadata");
    json_t *options = json_pack("{s{ssss}}", "preconditions", "uid", member_text(metadata, "uid"),
                                "resourceVersion", member_text(metadata, "resourceVersion"));
    return exchange(kube, "DELETE", target, "application/json", options, error) ||
           kube_status(kube) == KUBE_NOT_FOUND;
}

struct listing {
    struct kube *kube;
    const struct kube_target *target;
    void (*take)(void *context, json_t *item);
    void *context;
    struct arena *keeper; /* where `take` runs, if not where the item is */
    struct error *error;

    struct arena arena;
    struct source source;
    bool is_read;
    char *version;
    char next[TOKEN_SIZE];
    bool has_page;
    bool succeeded;
};

static void take_item(void *context, json_t *item, size_t line, const char *api_version,
                      const char *kind)
{
    (void)line, (void)api_version, (void)kind;
    struct listing *listing = context;
    struct arena *own = arena_switch(listing->keeper ? listing->keeper : arena_running());
    listing->take(listing->context, item);
    arena_switch(own);
}

/* `page` is a list without its items, or a Status. */
static void take_page(void *context, json_t *page, size_t line)
{
    (void)line;
    struct listing *listing = context;
    const json_t *metadata = member(page, "metadata");
    if (!*listing->version)
        snprintf(listing->version, KUBE_VERSION_SIZE, "%s",
                 member_text(metadata, "resourceVersion"));
    listing->has_page = snprintf(listing->next, TOKEN_SIZE, "%s",
                                 member_text(metadata, "continue")) < (int)TOKEN_SIZE &&
                        *listing->version;
}

static void read_source(void *context)
{
    struct listing *listing = context;
    listing->is_read = json_read_stream(
        &listing->source, &(struct document_sink){listing, take_item, take_page}, listing->error);
}

static void close_source(void *context)
{
    source_close(&((struct listing *)context)->source);
}

/* A tenant can nest a pod's managedFields without end, and must not hide the other pods by it. */
static bool read_page(struct listing *listing)
{
    listing->source =
        (struct source){"the API server's list", kube_body(listing->kube), 1, .cuts_depth = true};
    arena_guard(read_source, close_source, listing);
    return kube_intact(listing->kube, listing->error) && listing->is_read;
}

static void list_pages(void *context)
{
    struct listing *listing = context;
    struct arena_mark mark = arena_mark();
    bool resumed = false;
    do {
        arena_rewind(mark);
        const char *query[] = {"limit", PAGE_ITEMS, "continue",
                               *listing->next ? listing->next : NULL, NULL};
        struct kube_request request = {"GET", kube_path(listing->target, query, listing->error),
                                       kube_accept(listing->target, true)};
        json_t *status = NULL;
        listing->has_page = false;
        if (kube_ask(listing->kube, &request, &status, listing->error)) {
            resumed = false;
            if (!read_page(listing))
                return;
        } else if (kube_status(listing->kube) == KUBE_GONE && !resumed &&
                   *member_text(member(status, "metadata"), "continue")) {
            /* A watch from the first page's version will find that gone too, and list again. */
            resumed = true;
            take_page(listing, status, 0);
        } else {
            return;
        }
    } while (listing->has_page && *listing->next);
    listing->succeeded =
        listing->has_page ||
        error_set(listing->error, "the answer is not a list of %s", listing->target->resource);
}

static const char *list(struct listing *listing)
{
    listing->version = arena_alloc(KUBE_VERSION_SIZE);
    listing->arena.limit = ITEM_MEMORY_MAX;
    enum arena_status status = arena_run(&listing->arena, list_pages, listing);
    arena_release(&listing->arena);
    if (status != ARENA_OK)
        arena_abandon(status);
    return listing->succeeded ? listing->version : NULL;
}

const char *kube_list(struct kube *kube, const struct kube_target *target,
                      void (*take)(void *context, json_t *item), void *context, struct error *error)
{
    return list(&(struct listing){kube, target, take, context, NULL, error});
}

bool kube_collect(struct kube *kube, const struct kube_target *target,
                  void (*keep)(void *context, json_t *item), void *context, struct error *error)
{
    return list(&(struct listing){kube, target, keep, context, arena_running(), error}) != NULL;
}
