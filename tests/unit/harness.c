#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

#define TESTS_MAX 512
#define TEST_MEMORY_MAX (256 * MIB)
#define HANG_SECONDS 600

static struct {
    const char *file;
    const TTest *test;
} tests[TESTS_MAX];
static size_t test_count;

void harness_add(const char *file, const TTest *const *test)
{
    if (test_count == TESTS_MAX)
        abort();
    tests[test_count].file = basename(file);
    tests[test_count++].test = *test;
}

void harness_run(void (*body)(void *))
{
    struct arena arena = {.limit = TEST_MEMORY_MAX};
    enum arena_status status = arena_run(&arena, body, NULL);
    arena_release(&arena);
    ck_assert_msg(status == ARENA_OK, "the test's own arena ran out");
}

void assert_text_at(const char *file, int line, const char *seen, const char *wanted, bool whole)
{
    bool holds = seen && (whole ? text_is(seen, wanted) : strstr(seen, wanted) != NULL);
    ck_assert_msg(holds, "%s:%d\n  wanted%s: %.1500s\n  seen: %.1500s", file, line,
                  whole ? "" : " within", wanted, seen ? seen : "NULL");
}

static bool is_named(const char *file, const char *suite)
{
    return text_starts(file, suite) && text_is(file + strlen(suite), ".c");
}

int main(int argc, char **argv)
{
    arena_setup();
    Suite *suite = suite_create(argc > 1 ? argv[1] : "all");
    for (size_t i = 0; i < test_count; i++) {
        if (argc > 1 && !is_named(tests[i].file, argv[1]))
            continue;
        TCase *single = tcase_create(tests[i].test->name);
        tcase_set_timeout(single, HANG_SECONDS);
        tcase_add_test(single, tests[i].test);
        suite_add_tcase(suite, single);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
