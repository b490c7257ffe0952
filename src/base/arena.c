#include "base/arena.h"

#include <jansson.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* AddressSanitizer is told where each allocation ends, so that an arena hides no overflow. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ARENA_POISONS
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(ARENA_POISONS)
#include <sanitizer/asan_interface.h>
#define RED_ZONE 16
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define RED_ZONE 0
#endif

#define ALIGNMENT ((size_t)8)
#define CHUNK_SIZE (112 * KIB) /* holds a review with every guard rail; malloc would map 128 */
#define LARGE_SIZE (16 * KIB)
#define PAGE_ALIGNMENT (4 * KIB) /* the least that mmap gives */

struct arena_block {
    struct arena_block *older;
    size_t serial;
    size_t size;    /* with this header */
    size_t charged; /* to the arena's `used` */
    char bytes[];
};

static _Thread_local struct arena *running __attribute__((tls_model("initial-exec")));
static _Thread_local jmp_buf *escape; /* of the innermost run */
static _Thread_local enum arena_status outcome;

void arena_abandon(enum arena_status status)
{
    outcome = status;
    longjmp(*escape, 1);
}

static void charge(struct arena *arena, size_t size)
{
    if (size > arena->limit - arena->used)
        arena_abandon(ARENA_OVER_LIMIT);
    if (arena->gate && !arena->holds_gate && arena->used + size > arena->gate->threshold) {
        if (atomic_exchange(&arena->gate->taken, true))
            arena_abandon(ARENA_BUSY);
        arena->holds_gate = true;
    }
    arena->used += size;
}

static void push_block(struct arena *arena, struct arena_block **list, void *memory, size_t size)
{
    struct arena_block *block = memory;
    *block = (struct arena_block){.older = *list, .serial = ++arena->blocks_made, .size = size};
    *list = block;
    ASAN_POISON_MEMORY_REGION(block->bytes, size - sizeof *block);
}

/* Blocks are mapped, not taken from malloc, which would keep a burst's memory for good. The first
 * chunk is the exception: most jobs need no other, and malloc has it ready. */
static void *map_block(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool is_malloced(const struct arena *arena, struct arena_block *const *link)
{
    return link == &arena->chunks && !(*link)->older;
}

static void keep_spare(struct arena *arena, struct arena_block *chunk)
{
    ASAN_POISON_MEMORY_REGION(chunk, CHUNK_SIZE);
    arena->spare = chunk;
}

/* NULL if there is none. */
static void *take_spare(struct arena *arena)
{
    void *memory = arena->spare;
    ASAN_UNPOISON_MEMORY_REGION(memory, memory ? CHUNK_SIZE : 0);
    arena->spare = NULL;
    return memory;
}

static void pop_block(struct arena *arena, struct arena_block **link)
{
    struct arena_block *block = *link;
    bool malloced = is_malloced(arena, link);
    *link = block->older;
    arena->used -= block->charged;
    ASAN_UNPOISON_MEMORY_REGION(block, block->size);
    if (malloced)
        free(block);
    else if (link == &arena->chunks && !arena->spare)
        keep_spare(arena, block);
    else
        munmap(block, block->size);
}

static void *allocate_large(struct arena *arena, size_t size)
{
    charge(arena, size);
    size_t total = sizeof(struct arena_block) + size + RED_ZONE;
    void *memory = map_block(total);
    if (!memory) {
        arena->used -= size;
        arena_abandon(ARENA_BUSY);
    }
    push_block(arena, &arena->large, memory, total);
    arena->large->charged = size;
    ASAN_UNPOISON_MEMORY_REGION(arena->large->bytes, size);
    return arena->large->bytes;
}

static size_t chunk_room(const struct arena *arena)
{
    return arena->chunks ? CHUNK_SIZE - sizeof(struct arena_block) - arena->chunk_used : 0;
}

static void add_chunk(struct arena *arena)
{
    if (arena->chunks) {
        size_t left = chunk_room(arena);
        charge(arena, left);
        arena->chunks->charged += left;
        arena->chunk_used += left;
    }
    void *memory = !arena->chunks ? malloc(CHUNK_SIZE)
                   : arena->spare ? take_spare(arena)
                                  : map_block(CHUNK_SIZE);
    if (!memory)
        arena_abandon(ARENA_BUSY);
    push_block(arena, &arena->chunks, memory, CHUNK_SIZE);
    arena->chunk_used = 0;
}

static size_t padded(size_t size)
{
    return (size + RED_ZONE + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
}

static void *take_from_chunk(struct arena *arena, size_t size)
{
    char *memory = arena->chunks->bytes + arena->chunk_used;
    arena->chunk_used += padded(size);
    arena->chunks->charged = arena->chunk_used;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

/* Apart, so that the usual case needs no stack frame: a review allocates hundreds of times. */
__attribute__((noinline)) static void *allocate_unusual(struct arena *arena, size_t size)
{
    if (size >= LARGE_SIZE)
        return allocate_large(arena, size);
    if (padded(size) >= chunk_room(arena))
        add_chunk(arena);
    charge(arena, padded(size));
    return take_from_chunk(arena, size);
}

static void *allocate(size_t size)
{
    struct arena *arena = running;
    size_t used = arena->used + padded(size);
    if (size >= LARGE_SIZE || padded(size) >= chunk_room(arena) || used > arena->limit ||
        (arena->gate && used > arena->gate->threshold))
        return allocate_unusual(arena, size);
    arena->used = used;
    return take_from_chunk(arena, size);
}

/* Only large blocks are given back early. That matters because jansson doubles a buffer while it
 * reads a long string. They are recognised by their offset in a page. */
static void release_early(void *memory)
{
    if ((uintptr_t)memory % PAGE_ALIGNMENT != offsetof(struct arena_block, bytes))
        return;
    for (struct arena_block **link = &running->large; *link; link = &(*link)->older) {
        if ((*link)->bytes == memory) {
            pop_block(running, link);
            return;
        }
    }
}

void arena_setup(void)
{
    json_set_alloc_funcs(allocate, release_early);
    json_object_seed(0);
}

void *arena_alloc(size_t size)
{
    return memset(allocate(size), 0, size);
}

enum arena_status arena_run(struct arena *arena, void (*job)(void *), void *context)
{
    struct arena *outer = arena_switch(arena);
    jmp_buf *outer_escape = escape;
    jmp_buf own_escape;
    escape = &own_escape;
    if (setjmp(own_escape) == 0) {
        job(context);
        outcome = ARENA_OK;
    }
    escape = outer_escape;
    running = outer;
    return outcome;
}

void arena_guard(void (*job)(void *), void (*cleanup)(void *), void *context)
{
    enum arena_status status = arena_run(running, job, context);
    cleanup(context);
    if (status != ARENA_OK)
        arena_abandon(status);
}

struct arena *arena_running(void)
{
    return running;
}

struct arena *arena_switch(struct arena *arena)
{
    struct arena *before = running;
    running = arena;
    return before;
}

static void pop_blocks_after(struct arena *arena, size_t serial)
{
    while (arena->chunks && arena->chunks->serial > serial)
        pop_block(arena, &arena->chunks);
    while (arena->large && arena->large->serial > serial)
        pop_block(arena, &arena->large);
}

struct arena_mark arena_mark(void)
{
    return (struct arena_mark){running->blocks_made, running->chunk_used};
}

void arena_rewind(struct arena_mark mark)
{
    pop_blocks_after(running, mark.blocks_made);
    running->chunk_used = mark.chunk_used;
    struct arena_block *chunk = running->chunks;
    if (chunk) {
        ASAN_POISON_MEMORY_REGION(chunk->bytes + mark.chunk_used, chunk->charged - mark.chunk_used);
        running->used -= chunk->charged - mark.chunk_used;
        chunk->charged = mark.chunk_used;
    }
}

void arena_release(struct arena *arena)
{
    pop_blocks_after(arena, 0);
    if (arena->spare)
        munmap(take_spare(arena), CHUNK_SIZE);
    arena->chunk_used = 0;
    if (arena->holds_gate)
        atomic_store(&arena->gate->taken, false);
    arena->holds_gate = false;
}
