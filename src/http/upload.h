/* A request's body as it arrives, within a bound on all bodies together. */
#pragma once

#include "base/arena.h"

/* Go writes `<` as six bytes, so the API server can send an object of 3 MB as 18. */
#define UPLOAD_SIZE_MAX (32 * MIB)

/* A small body needs no share, since the limit on connections bounds those. Large ones draw on a
 * pool apart from medium ones, so they never crowd out an ordinary one. */
#define UPLOAD_SMALL_MAX (32 * KIB)
#define UPLOAD_MEDIUM_MAX MIB
#define UPLOAD_MEDIUM_POOL (16 * MIB)
#define UPLOAD_LARGE_POOL (40 * MIB)

/* Bytes in use. Zero is empty. */
struct upload_pools {
    atomic_size_t medium;
    atomic_size_t large;
};

enum upload_state { UPLOAD_OK, UPLOAD_TOO_LARGE, UPLOAD_NO_ROOM };

/* Set `pools` and `announced`; leave the rest zero. */
struct upload {
    struct upload_pools *pools;
    size_t announced; /* by Content-Length, or 0 */

    enum upload_state state; /* unless it is UPLOAD_OK, the bytes are thrown away */
    char *bytes;
    size_t length;
    size_t capacity;
};

void upload_append(struct upload *upload, const char *bytes, size_t length);
void upload_release(struct upload *upload);
