#include "api/follow.h"

#include <sys/param.h>
#include <sys/random.h>

#include "base/arena.h"
#include "base/clock.h"
#include "codec/json.h"

#define MEMORY_MAX (128 * MIB)
#define PAUSE_FIRST_SECONDS 0.25
#define PAUSE_DOUBLINGS 5
#define URGENT_FAILURES_MAX 3 /* at which the pause is up to a second */

/* A watch that ends sooner than this was not ended by its timeout. */
#define WATCH_SECONDS_MIN 1

struct following {
    struct kube *kube;
    const struct kube_target *target;
    const struct kube_follower *follower;
    char version[KUBE_VERSION_SIZE]; /* "" when a list is due */
    bool succeeded;
    unsigned setbacks; /* both since the last watch that lasted */
    unsigned lists;    /* that the server took on */
    struct error error;
};

static double between_half_and_all(double amount)
{
    unsigned char random = 0;
    (void)!getrandom(&random, sizeof random, GRND_NONBLOCK);
    return amount * (1 - random / 512.0);
}

double kube_back_off(unsigned failures)
{
    unsigned doublings = failures > PAUSE_DOUBLINGS ? PAUSE_DOUBLINGS : failures - (failures > 0);
    return between_half_and_all(PAUSE_FIRST_SECONDS * (1U << doublings));
}

static void tell(const struct kube_follower *follower, void (*callback)(void *))
{
    if (callback)
        callback(follower->context);
}

static void put(void *context, json_t *object)
{
    const struct kube_follower *follower = context;
    if (follower->put)
        follower->put(follower->context, object);
}

static void list(void *context)
{
    struct following *following = context;
    const struct kube_follower *follower = following->follower;
    tell(follower, follower->begin_list);
    const char *version =
        kube_list(following->kube, following->target, put, (void *)follower, &following->error);
    if (!version)
        return;
    tell(follower, follower->end_list);
    tell(follower, follower->confirm);
    snprintf(following->version, sizeof following->version, "%s", version);
    following->succeeded = true;
}

static bool take_event(struct following *following, const json_t *event)
{
    const struct kube_follower *follower = following->follower;
    const char *type = member_text(event, "type");
    json_t *object = member(event, "object");
    if (text_is(type, "ERROR")) {
        /* Mostly 410, when history has been compacted. Whatever it is, a new list mends it. */
        *following->version = '\0';
        following->succeeded = json_integer_value(member(object, "code")) == KUBE_GONE;
        return error_set(&following->error, "watching %s: %s", following->target->resource,
                         member_text(object, "message"));
    }
    snprintf(following->version, sizeof following->version, "%s",
             member_text(member(object, "metadata"), "resourceVersion"));
    if (text_is(type, "DELETED") && follower->drop)
        follower->drop(follower->context, object);
    else if (text_is(type, "ADDED") || text_is(type, "MODIFIED"))
        put((void *)follower, object);
    tell(follower, follower->confirm);
    return true;
}

static void watch(void *context)
{
    struct following *following = context;
    const struct kube_follower *follower = following->follower;
    unsigned most = follower->watch_seconds ? follower->watch_seconds : KUBE_WATCH_SECONDS;
    unsigned seconds = (unsigned)between_half_and_all(most) + WATCH_SECONDS_MIN;
    const char *query[] = {"watch",
                           "true",
                           "allowWatchBookmarks",
                           "true",
                           "resourceVersion",
                           following->version,
                           "timeoutSeconds",
                           text_format("%u", seconds),
                           NULL};
    struct kube_request request = {"GET", kube_path(following->target, query, &following->error),
                                   kube_accept(following->target, false), .quiet_seconds = seconds};
    double started = clock_seconds();
    if (!kube_ask(following->kube, &request, NULL, &following->error)) {
        if (kube_status(following->kube) == KUBE_GONE)
            *following->version = '\0';
        return;
    }
    struct arena_mark mark = arena_mark();
    for (json_t *event; (event = kube_read(following->kube, '\n', &following->error));) {
        if (!take_event(following, event))
            return;
        arena_rewind(mark);
    }
    if (*following->error.text) {
        /* Resuming would meet an event that cannot be read again and again. */
        if (kube_intact(following->kube, &(struct error){0}))
            *following->version = '\0';
    } else if (clock_seconds() - started < WATCH_SECONDS_MIN) {
        error_set(&following->error, "the server ended a watch of %s at once",
                  following->target->resource);
    } else {
        following->succeeded = true;
        if (clock_seconds() - started >= seconds)
            tell(follower, follower->confirm);
    }
}

static void report_failure(void *context)
{
    struct following *following = context;
    if (following->follower->fail)
        following->follower->fail(following->follower->context, &following->error);
}

static double next_pause(struct following *following)
{
    bool must_list = !*following->version;
    if (following->succeeded && (!must_list || following->lists == 0))
        return 0;
    unsigned setbacks = ++following->setbacks;
    if (following->follower->is_urgent)
        setbacks = MAX(MIN(setbacks, URGENT_FAILURES_MAX), must_list ? following->lists : 0);
    return kube_back_off(setbacks);
}

void kube_follow(struct kube *kube, const struct kube_target *target,
                 const struct kube_follower *follower)
{
    struct following following = {kube, target, follower};
    struct arena arena = {.limit = MEMORY_MAX};
    for (double pause = 0; kube_pause(kube, pause); arena_release(&arena)) {
        bool listing = !*following.version;
        double started = clock_seconds();
        following.succeeded = false;
        if (arena_run(&arena, listing ? list : watch, &following) != ARENA_OK) {
            *following.version = '\0';
            error_set(&following.error, "out of memory while following %s", target->resource);
        }
        arena_release(&arena);
        if (!following.succeeded && kube_pause(kube, 0))
            arena_run(&arena, report_failure, &following);

        /* Only a watch that lasts shows that all is well: a list may succeed again and again. */
        if (listing)
            following.lists += kube_status(kube) == KUBE_OK || kube_status(kube) == KUBE_GONE;
        else if (kube_status(kube) == KUBE_OK && clock_seconds() - started >= WATCH_SECONDS_MIN)
            following.setbacks = following.lists = 0;
        pause = next_pause(&following);
    }
}
