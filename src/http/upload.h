/* A request's body as it arrives, or an answer as it leaves, within a bound on all together.
 * When room is short, one that moves takes it from those that have stood still meanwhile. */
#pragma once

#include <sys/queue.h>

#include "base/arena.h"

/* Go writes `<` as six bytes, so the API server can send an object of 3 MB as 18. */
#define UPLOAD_SIZE_MAX (32 * MIB)

/* A small body needs no share, since the limit on connections bounds those. Large ones draw on a
 * pool apart from medium ones, so they never crowd out an ordinary one. */
#define UPLOAD_SMALL_MAX (32 * KIB)
#define UPLOAD_MEDIUM_MAX MIB
#define UPLOAD_MEDIUM_POOL (16 * MIB)
#define UPLOAD_LARGE_POOL (40 * MIB)

/* Only this many bytes count as a move, so that a trickle keeps no share. */
#define UPLOAD_STEP (32 * KIB)

/* Zero is empty. */
struct upload_pools {
    size_t medium; /* bytes in use */
    size_t large;
    atomic_size_t moves;         /* of all uploads so far: the clock by which they are compared */
    LIST_HEAD(, upload) at_risk; /* those that hold a share and wait for their client */
};

enum upload_state { UPLOAD_OK, UPLOAD_TOO_LARGE, UPLOAD_NO_ROOM };

/* Set the first three; leave the rest zero. It must not be copied once it has bytes. */
struct upload {
    struct upload_pools *pools;
    size_t announced; /* by Content-Length, or 0 */
    size_t moved;     /* pools->moves when it began, and then at its last move */
    size_t length;

    /* Another thread may change these, but not between upload_keep and the next call. */
    enum upload_state state; /* unless it is UPLOAD_OK, the bytes are thrown away */
    char *bytes;
    size_t capacity;
    bool is_at_risk;
    LIST_ENTRY(upload) link;
};

void upload_append(struct upload *upload, const char *bytes, size_t length);
void upload_keep(struct upload *upload);

/* Copies up to `size` bytes from `position`, and returns how many: 0 if they are lost. */
size_t upload_read(struct upload *upload, size_t position, char *bytes, size_t size);

void upload_release(struct upload *upload);
