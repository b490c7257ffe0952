#include "http/upload.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static atomic_size_t *pool_for(struct upload_pools *pools, size_t size)
{
    return size > UPLOAD_MEDIUM_MAX ? &pools->large : &pools->medium;
}

static bool take_share(struct upload_pools *pools, size_t size)
{
    if (size <= UPLOAD_SMALL_MAX)
        return true;
    size_t limit = size > UPLOAD_MEDIUM_MAX ? UPLOAD_LARGE_POOL : UPLOAD_MEDIUM_POOL;
    size_t used = atomic_load(pool_for(pools, size));
    while (size <= limit - used)
        if (atomic_compare_exchange_weak(pool_for(pools, size), &used, used + size))
            return true;
    return false;
}

static void return_share(struct upload_pools *pools, size_t size)
{
    if (size > UPLOAD_SMALL_MAX)
        atomic_fetch_sub(pool_for(pools, size), size);
}

void upload_release(struct upload *upload)
{
    free(upload->bytes);
    return_share(upload->pools, upload->capacity);
    upload->bytes = NULL;
    upload->capacity = 0;
}

/* Announcing a size earns nothing: a client gets room for about twice what it has sent. Only a
 * large body that is under way gets all at once, or many could each get a part and none finish. */
static size_t capacity_for(const struct upload *upload, size_t needed)
{
    size_t whole = upload->announced >= needed ? upload->announced : UPLOAD_SIZE_MAX;
    if (needed <= UPLOAD_SMALL_MAX)
        return MIN(whole, UPLOAD_SMALL_MAX);
    return whole == upload->announced && whole > UPLOAD_MEDIUM_MAX ? whole : MIN(whole, 2 * needed);
}

static bool grow(struct upload *upload, size_t needed)
{
    size_t capacity = capacity_for(upload, needed);
    return_share(upload->pools, upload->capacity);
    upload->capacity = 0;
    if (!take_share(upload->pools, capacity))
        return false;
    upload->capacity = capacity;
    char *bytes = realloc(upload->bytes, capacity);
    if (bytes)
        upload->bytes = bytes;
    return bytes != NULL;
}

void upload_append(struct upload *upload, const char *bytes, size_t length)
{
    size_t needed = upload->length + length;
    if (needed > UPLOAD_SIZE_MAX || upload->announced > UPLOAD_SIZE_MAX)
        upload->state = UPLOAD_TOO_LARGE;
    else if (upload->state == UPLOAD_OK && needed > upload->capacity && !grow(upload, needed))
        upload->state = UPLOAD_NO_ROOM;

    if (upload->state == UPLOAD_OK)
        memcpy(upload->bytes + upload->length, bytes, length);
    else
        upload_release(upload);
    upload->length = needed;
}
