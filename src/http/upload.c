#include "http/upload.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Guards the pools, and each upload that is not small. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void enter(const struct upload *upload)
{
    if (upload->length > UPLOAD_SMALL_MAX)
        pthread_mutex_lock(&lock);
}

static void leave(const struct upload *upload)
{
    if (upload->length > UPLOAD_SMALL_MAX)
        pthread_mutex_unlock(&lock);
}

static size_t *pool_for(struct upload_pools *pools, size_t size)
{
    return size > UPLOAD_MEDIUM_MAX ? &pools->large : &pools->medium;
}

static void set_at_risk(struct upload *upload, bool is_at_risk)
{
    if (is_at_risk && !upload->is_at_risk)
        LIST_INSERT_HEAD(&upload->pools->at_risk, upload, link);
    else if (!is_at_risk && upload->is_at_risk)
        LIST_REMOVE(upload, link);
    upload->is_at_risk = is_at_risk;
}

static void return_share(struct upload *upload)
{
    if (upload->capacity > UPLOAD_SMALL_MAX)
        *pool_for(upload->pools, upload->capacity) -= upload->capacity;
    upload->capacity = 0;
    set_at_risk(upload, false);
}

static void discard(struct upload *upload)
{
    return_share(upload);
    free(upload->bytes);
    upload->bytes = NULL;
}

/* Of those in `pool` that have not moved since `taker` last did, the one that has stood longest.
 * NULL if together they hold less than is `lacking`. */
static struct upload *find_stalled(const struct upload *taker, const size_t *pool, size_t lacking)
{
    struct upload *longest = NULL;
    size_t held = 0;
    for (struct upload *each = LIST_FIRST(&taker->pools->at_risk); each;
         each = LIST_NEXT(each, link)) {
        if (each->moved > taker->moved || pool_for(each->pools, each->capacity) != pool)
            continue;
        held += each->capacity;
        if (!longest || each->moved < longest->moved)
            longest = each;
    }
    return held >= lacking ? longest : NULL;
}

static bool take_share(struct upload *upload, size_t size)
{
    if (size > UPLOAD_SMALL_MAX) {
        size_t limit = size > UPLOAD_MEDIUM_MAX ? UPLOAD_LARGE_POOL : UPLOAD_MEDIUM_POOL;
        size_t *pool = pool_for(upload->pools, size);
        while (*pool + size > limit) {
            struct upload *stalled = find_stalled(upload, pool, *pool + size - limit);
            if (!stalled)
                return false;
            stalled->state = UPLOAD_NO_ROOM;
            discard(stalled);
        }
        *pool += size;
    }
    upload->capacity = size;
    return true;
}

/* Announcing a size earns nothing: a client gets room for about twice what it has sent. Only a
 * large body that is under way gets all at once, or many could each get a part and none finish. */
static size_t capacity_for(const struct upload *upload)
{
    size_t needed = upload->length;
    size_t whole = upload->announced >= needed ? upload->announced : UPLOAD_SIZE_MAX;
    if (needed <= UPLOAD_SMALL_MAX)
        return MIN(whole, UPLOAD_SMALL_MAX);
    return whole == upload->announced && whole > UPLOAD_MEDIUM_MAX ? whole : MIN(whole, 2 * needed);
}

static bool grow(struct upload *upload)
{
    return_share(upload);
    char *bytes =
        take_share(upload, capacity_for(upload)) ? realloc(upload->bytes, upload->capacity) : NULL;
    if (bytes)
        upload->bytes = bytes;
    return bytes != NULL;
}

static void note_progress(struct upload *upload, size_t from, size_t to)
{
    if (upload->capacity <= UPLOAD_SMALL_MAX)
        return;
    if (!upload->is_at_risk || from / UPLOAD_STEP != to / UPLOAD_STEP)
        upload->moved = ++upload->pools->moves;
    set_at_risk(upload, true);
}

void upload_append(struct upload *upload, const char *bytes, size_t length)
{
    size_t before = upload->length;
    upload->length += length;
    enter(upload);
    if (upload->length > UPLOAD_SIZE_MAX || upload->announced > UPLOAD_SIZE_MAX)
        upload->state = UPLOAD_TOO_LARGE;
    else if (upload->state == UPLOAD_OK && upload->length > upload->capacity && !grow(upload))
        upload->state = UPLOAD_NO_ROOM;

    if (upload->state == UPLOAD_OK) {
        memcpy(upload->bytes + before, bytes, length);
        note_progress(upload, before, upload->length);
    } else {
        discard(upload);
    }
    leave(upload);
}

void upload_keep(struct upload *upload)
{
    enter(upload);
    set_at_risk(upload, false);
    leave(upload);
}

size_t upload_read(struct upload *upload, size_t position, char *bytes, size_t size)
{
    enter(upload);
    size_t count = upload->bytes ? MIN(size, upload->length - position) : 0;
    if (count) {
        memcpy(bytes, upload->bytes + position, count);
        note_progress(upload, position, position + count);
    }
    leave(upload);
    return count;
}

void upload_release(struct upload *upload)
{
    enter(upload);
    discard(upload);
    leave(upload);
}
