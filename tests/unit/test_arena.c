#include <jansson.h>

#include "harness.h"

static void allocate(void *size)
{
    memset(arena_alloc(*(size_t *)size), 1, *(size_t *)size);
}

static enum arena_status try_size(struct arena *arena, size_t size)
{
    return arena_run(arena, allocate, &size);
}

TEST(memory_is_zeroed_and_aligned_even_when_reused)
{
    static const size_t sizes[] = {1, 7, 8, 9, 16 * KIB - 1, 16 * KIB, 64 * KIB, 3, 15 * KIB};
    for (int round = 0; round < 3; round++) {
        struct arena_mark mark = arena_mark();
        EACH_ROW (sizes) {
            char *bytes = arena_alloc(*row);
            ck_assert((uintptr_t)bytes % 8 == 0);
            ck_assert(bytes[0] == 0 && memcmp(bytes, bytes + 1, *row - 1) == 0);
            memset(bytes, 0xff, *row);
        }
        arena_rewind(mark);
    }
}

TEST(rewinding_returns_what_came_after_the_mark)
{
    const char *kept = text_format("kept");
    size_t used = arena_running()->used;
    struct arena_mark mark = arena_mark();
    for (size_t size = 1; size < 40 * KIB; size += 997)
        arena_alloc(size);
    arena_rewind(mark);
    ck_assert_uint_eq(arena_running()->used, used);
    text_format("over");
    ASSERT_TEXT(kept, "kept");
}

TEST(the_limit_holds_for_any_size_and_the_arena_can_be_reused)
{
    struct arena arena = {.limit = MIB};
    ck_assert(try_size(&arena, SIZE_MAX) == ARENA_OVER_LIMIT);
    ck_assert(try_size(&arena, MIB + 1) == ARENA_OVER_LIMIT);
    ck_assert(try_size(&arena, MIB) == ARENA_OK);
    ck_assert(try_size(&arena, 1) == ARENA_OVER_LIMIT);
    arena_release(&arena);
    ck_assert(arena.used == 0 && try_size(&arena, 1) == ARENA_OK);
    arena_release(&arena);
}

TEST(one_arena_at_a_time_passes_the_gate)
{
    struct arena_gate gate = {.threshold = KIB};
    struct arena first = {MIB, &gate};
    struct arena second = {MIB, &gate};
    ck_assert(try_size(&first, 2 * KIB) == ARENA_OK && try_size(&first, 2 * KIB) == ARENA_OK);
    ck_assert(try_size(&second, 8) == ARENA_OK && try_size(&second, 2 * KIB) == ARENA_BUSY);
    arena_release(&second);
    ck_assert(try_size(&second, 2 * KIB) == ARENA_BUSY);
    arena_release(&first);
    ck_assert(try_size(&second, 2 * KIB) == ARENA_OK);
    arena_release(&second);
}

struct trace {
    struct arena inner;
    int cleanups;
    bool went_on;
};

static void visit_too_small(void *context)
{
    struct trace *trace = context;
    arena_switch(&trace->inner);
    allocate(&(size_t){2 * KIB});
    trace->went_on = true;
}

static void count_cleanup(void *context)
{
    ((struct trace *)context)->cleanups++;
}

static void guard_visit(void *context)
{
    arena_guard(visit_too_small, count_cleanup, context);
    ((struct trace *)context)->went_on = true;
}

TEST(abandoning_unwinds_through_visits_and_guards)
{
    struct arena *own = arena_running();
    struct arena outer = {.limit = MIB};
    struct trace trace = {.inner.limit = KIB};
    ck_assert(arena_run(&outer, guard_visit, &trace) == ARENA_OVER_LIMIT);
    ck_assert(trace.cleanups == 1 && !trace.went_on && arena_running() == own);
    arena_release(&trace.inner);
}

TEST(the_buffers_that_jansson_outgrows_are_given_back)
{
    char *quoted = memset(arena_alloc(MIB), 'x', MIB);
    quoted[0] = quoted[MIB - 1] = '"';
    size_t used = arena_running()->used;
    ck_assert_uint_eq(json_string_length(json_loadb(quoted, MIB, JSON_DECODE_ANY, NULL)), MIB - 2);
    ck_assert_uint_lt(arena_running()->used - used, MIB + 128 * KIB);
}
