/* Keeps up with a collection: lists it, watches it, and starts over when it must. */
#pragma once

#include "api/objects.h"

/* A watch lasts up to this long, so a server that has fallen silent is noticed within this plus
 * the client's timeout, and a healthy one confirms at least this often. */
#define KUBE_WATCH_SECONDS 40

/* All are called on the following thread, in an arena that is released when they return. Any may
 * be NULL. If one runs out of memory, the collection is listed again. */
struct kube_follower {
    void *context;
    unsigned watch_seconds; /* 0: KUBE_WATCH_SECONDS */

    /* For one whose answers are wrong while it lags: a server that is away or turns it down is
     * asked again within a second. Lists that the server has to make still grow rarer. */
    bool is_urgent;

    /* A list begins, perhaps before the last one ended. `put` is called for each of its items. */
    void (*begin_list)(void *context);

    /* The list is whole: an object that was not put since begin_list no longer exists. */
    void (*end_list)(void *context);

    /* An object was listed, added or changed; or it was deleted. */
    void (*put)(void *context, json_t *object);
    void (*drop)(void *context, json_t *object);

    /* What has been handed over is current as of now. */
    void (*confirm)(void *context);

    /* A request failed, and will be tried again after a pause that grows to some seconds, unless
     * it is urgent. kube_status() tells a missing right from other causes. */
    void (*fail)(void *context, const struct error *error);
};

/* Returns once kube_stop is called. Needs no arena. */
void kube_follow(struct kube *kube, const struct kube_target *target,
                 const struct kube_follower *follower);

/* The pause before the next try after that many failures in a row. It varies at random, so that
 * replicas do not all come back at once. */
double kube_back_off(unsigned failures);
