#include "control/followers.h"

#include "api/follow.h"
#include "base/thread.h"
#include "codec/json.h"

/* Past this the collection is listed again, which forgets all that has gone. */
#define SEEN_MEMORY_MAX (64 * MIB)

struct follower {
    const struct followed *followed;
    sem_t *wake;
    struct kube *kube;
    pthread_t thread;
    bool failing;
    struct arena arena;
    struct map seen; /* each of ours less its status, as text, by uid */
};

static void wake(void *context)
{
    sem_post(((struct follower *)context)->wake);
}

static void forget(void *context)
{
    struct follower *follower = context;
    follower->seen = (struct map){0};
    arena_release(&follower->arena);
}

static bool is_news(struct follower *follower, json_t *object)
{
    json_t *metadata = member(object, "metadata");
    const char *uid = member_text(metadata, "uid"), *before = map_get(&follower->seen, uid);
    if (!before && !text_is(member_text(member(metadata, "labels"), MANAGED_BY_LABEL), MANAGED_BY))
        return false;
    json_object_del(object, "status");
    json_object_del(metadata, "resourceVersion");
    json_object_del(metadata, "managedFields");
    json_object_del(object, "apiVersion"); /* a list's items lack these two */
    json_object_del(object, "kind");
    const char *now = json_to_line(object);
    if (before && text_is(before, now))
        return false;
    struct arena *own = arena_switch(&follower->arena);
    map_put(&follower->seen, uid, text_format("%s", now));
    arena_switch(own);
    return true;
}

static void put(void *context, json_t *object)
{
    struct follower *follower = context;
    if (!follower->followed->is_kept || is_news(follower, object))
        wake(follower);
}

static void drop(void *context, json_t *object)
{
    (void)object;
    wake(context);
}

/* While a watch is down, a pass is all that can notice a change. */
static void note_failure(void *context, const struct error *error)
{
    struct follower *follower = context;
    log_message(follower->failing ? LOG_DEBUG : LOG_WARN, "%s", error->text);
    follower->failing = true;
    wake(follower);
}

static void note_success(void *context)
{
    ((struct follower *)context)->failing = false;
}

static void *follow(void *context)
{
    struct follower *follower = context;
    kube_follow(follower->kube, &follower->followed->target,
                &(struct kube_follower){follower, .begin_list = forget, .end_list = wake,
                                        .put = put, .drop = drop, .confirm = note_success,
                                        .fail = note_failure});
    forget(follower);
    return NULL;
}

bool followers_start(struct list *followers, const struct list *targets,
                     const struct kube_config *config, sem_t *wake, struct error *error)
{
    LIST_EACH (const struct followed, followed, targets) {
        struct follower *follower = ARENA_NEW(struct follower);
        list_add(followers, follower);
        *follower = (struct follower){followed, wake, kube_new(config, KUBE_TIMEOUT_SECONDS, error),
                                      .arena.limit = SEEN_MEMORY_MAX};
        if (!follower->kube || !thread_start(&follower->thread, follow, follower, error)) {
            kube_free(follower->kube);
            followers->count--;
            return false;
        }
    }
    return true;
}

void followers_stop(const struct list *followers)
{
    LIST_EACH (struct follower, follower, followers) {
        kube_stop(follower->kube);
        pthread_join(follower->thread, NULL);
        kube_free(follower->kube);
    }
}
