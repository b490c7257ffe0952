#include "fixtures.h"
#include "http/upload.h"

static void add(struct upload *upload, size_t count)
{
    upload_append(upload, arena_alloc(count), count);
}

static struct upload *begin(struct upload_pools *pools, size_t announced, size_t sent)
{
    struct upload *upload = ARENA_NEW(struct upload);
    *upload = (struct upload){pools, announced, pools->moves};
    add(upload, sent);
    return upload;
}

TEST(pieces_are_joined_whatever_was_announced)
{
    static const size_t announcements[] = {0, 5, 2 * MIB};
    const char *piece = repeated("0123456789", 1000);
    const char *whole = repeated(piece, 120);
    EACH_ROW (announcements) {
        struct upload_pools pools = {0};
        struct upload upload = {&pools, *row};
        while (upload.length < strlen(piece) * 120)
            upload_append(&upload, piece, strlen(piece));
        ck_assert(upload.bytes && memcmp(upload.bytes, whole, upload.length) == 0);
        upload_release(&upload);
        upload_release(&upload);
        ck_assert(pools.medium == 0 && pools.large == 0);
    }
}

TEST(announcing_a_size_earns_no_share)
{
    struct upload_pools pools = {0};
    struct upload *upload = begin(&pools, UPLOAD_SIZE_MAX, UPLOAD_SMALL_MAX);
    ck_assert(upload->state == UPLOAD_OK && pools.medium == 0 && pools.large == 0);
    upload_append(upload, "x", 1);
    ck_assert_uint_eq(pools.large, UPLOAD_SIZE_MAX);
    upload_release(upload);
}

TEST(a_full_pool_turns_away_only_its_own_size)
{
    struct upload_pools pools = {.large = UPLOAD_LARGE_POOL - MIB};
    struct upload *large = begin(&pools, 2 * MIB, UPLOAD_SMALL_MAX + 1);
    struct upload *medium = begin(&pools, UPLOAD_MEDIUM_MAX, UPLOAD_SMALL_MAX + 1);
    ck_assert(large->state == UPLOAD_NO_ROOM && !large->bytes && medium->state == UPLOAD_OK);
    upload_release(medium);
    ck_assert(pools.large == UPLOAD_LARGE_POOL - MIB && pools.medium == 0);

    /* A body that has lost its start stays lost. */
    pools.large = 0;
    upload_append(large, "x", 1);
    ck_assert(large->state == UPLOAD_NO_ROOM && pools.large == 0);

    pools.medium = UPLOAD_MEDIUM_POOL;
    struct upload *small = begin(&pools, 0, UPLOAD_SMALL_MAX);
    ck_assert(small->state == UPLOAD_OK);
    upload_release(small);
}

TEST(one_byte_over_the_limit_is_too_large)
{
    struct upload_pools pools = {0};
    struct upload *upload = begin(&pools, 0, UPLOAD_SIZE_MAX);
    ck_assert(upload->state == UPLOAD_OK);
    upload_append(upload, "x", 1);
    ck_assert(upload->state == UPLOAD_TOO_LARGE && !upload->bytes && pools.large == 0);
    ck_assert(begin(&pools, UPLOAD_SIZE_MAX + 1, 1)->state == UPLOAD_TOO_LARGE);
}

TEST(one_that_moves_displaces_the_one_that_has_stood_longest)
{
    struct upload_pools pools = {.large = UPLOAD_LARGE_POOL - 8 * MIB};
    struct upload *whole = begin(&pools, 2 * MIB, 2 * MIB);
    struct upload *moving = begin(&pools, 2 * MIB, 2 * UPLOAD_STEP);
    struct upload *trickling = begin(&pools, 2 * MIB, 2 * UPLOAD_STEP);
    struct upload *stalled = begin(&pools, 2 * MIB, 2 * UPLOAD_STEP);
    upload_keep(whole);
    add(moving, UPLOAD_STEP);
    add(trickling, 1);

    struct upload *newcomer = begin(&pools, 2 * MIB, 2 * UPLOAD_STEP);
    ck_assert(newcomer->bytes && trickling->state == UPLOAD_NO_ROOM && !trickling->bytes);
    ck_assert(whole->bytes && moving->bytes && stalled->bytes);

    /* Nothing is thrown away unless that makes room. */
    ck_assert(begin(&pools, 7 * MIB, 2 * UPLOAD_STEP)->state == UPLOAD_NO_ROOM && stalled->bytes);

    struct upload *all[] = {whole, moving, trickling, stalled, newcomer};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        upload_release(all[i]);
    ck_assert(pools.large == UPLOAD_LARGE_POOL - 8 * MIB && LIST_EMPTY(&pools.at_risk));
}

TEST(one_that_has_moved_meanwhile_keeps_its_room)
{
    struct upload_pools pools = {0};
    struct upload *first = begin(&pools, UPLOAD_SIZE_MAX, 2 * UPLOAD_STEP);
    struct upload *second = begin(&pools, UPLOAD_SIZE_MAX, UPLOAD_SMALL_MAX);
    add(first, UPLOAD_STEP);
    add(second, UPLOAD_STEP);
    ck_assert(first->state == UPLOAD_OK && second->state == UPLOAD_NO_ROOM);
    upload_release(first);
}

TEST(an_answer_that_is_not_taken_loses_its_room)
{
    struct upload_pools pools = {.large = UPLOAD_LARGE_POOL - 2 * MIB};
    char piece[100];
    struct upload *answer = begin(&pools, 2 * MIB, 2 * MIB);
    upload_keep(answer);
    ck_assert_uint_eq(upload_read(answer, 0, piece, sizeof piece), sizeof piece);
    struct upload *newcomer = begin(&pools, 2 * MIB, 2 * UPLOAD_STEP);
    ck_assert(newcomer->bytes && upload_read(answer, sizeof piece, piece, sizeof piece) == 0);
    upload_release(newcomer);
}
