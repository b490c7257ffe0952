/* Memory that is released all at once, and the one way in which running out of it is handled.
 *
 * A job runs inside an arena. Everything that it allocates, jansson's values included, comes from
 * that arena and lives as long as it does, so nothing is freed or reference-counted singly.
 * Allocation never returns NULL: when memory runs out the job is abandoned and arena_run says why.
 * No half-built result can therefore be mistaken for a whole one. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

enum arena_status {
    ARENA_OK,
    ARENA_OVER_LIMIT, /* the job needs more than the arena's limit, and always will */
    ARENA_BUSY,       /* the system or the gate has no memory to give now */
};

/* Bounds the memory of many arenas: only one at a time may hold more than `threshold` bytes. */
struct arena_gate {
    size_t threshold;
    atomic_bool taken;
};

/* Set `limit`, and `gate` if wanted; leave the rest zero. One thread uses an arena at a time. */
struct arena {
    size_t limit; /* bytes */
    struct arena_gate *gate;

    size_t used;
    bool holds_gate;
    struct arena_block *chunks; /* shared by small allocations; newest first */
    struct arena_block *large;  /* one allocation each; newest first */
    size_t chunk_used;
    size_t blocks_made;
    struct arena_block *spare; /* a chunk from a rewind: a loop would map and unmap it each time */
};

struct arena_mark {
    size_t blocks_made;
    size_t chunk_used;
};

/* Routes jansson's allocations to the running arena. Call once, before any thread starts. */
void arena_setup(void);

/* Runs job(context) inside `arena`. Runs may nest, in the same arena or in another. */
enum arena_status arena_run(struct arena *arena, void (*job)(void *), void *context);

/* Releases all memory. The arena may be used again. */
void arena_release(struct arena *arena);

/* The rest act on the running arena. */

/* Zeroed memory, aligned for pointers, 64-bit integers and doubles. */
void *arena_alloc(size_t size);
#define ARENA_NEW(type) ((type *)arena_alloc(sizeof(type)))

/* Runs job(context), then cleanup(context) even if the job is abandoned. For a job that holds
 * something that is not the arena's, such as a file or a libyaml parser. */
void arena_guard(void (*job)(void *), void (*cleanup)(void *), void *context);

struct arena *arena_running(void);

/* Moves the job to another arena, to keep something for longer. Returns the one to switch back to.
 */
struct arena *arena_switch(struct arena *arena);

/* Abandons the job, as when an allocation fails. */
_Noreturn void arena_abandon(enum arena_status status);

/* Rewinding releases all that was allocated since the mark. */
struct arena_mark arena_mark(void);
void arena_rewind(struct arena_mark mark);
