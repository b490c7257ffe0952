/* Check, with each test run in a process and an arena of its own. A file is a suite:
 * `unit_tests test_glob` runs one, and CK_FORK=no keeps it in one process for a debugger. */
#pragma once

#include <check.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

void harness_add(const char *file, const TTest *const *test);
void harness_run(void (*body)(void *));

/* Defines a test and adds it to its file's suite. */
#define TEST(name)                                            \
    static void name##_body(void *unused);                    \
    START_TEST(name)                                          \
    {                                                         \
        harness_run(name##_body);                             \
    }                                                         \
    END_TEST                                                  \
    __attribute__((constructor)) static void name##_add(void) \
    {                                                         \
        harness_add(__FILE__, &(name));                       \
    }                                                         \
    static void name##_body(__attribute__((unused)) void *unused)

/* Declares `row`, a pointer to each element of an array in turn. */
#define EACH_ROW(array) \
    for (__typeof__(&(array)[0]) row = (array); row < (array) + COUNT(array); row++)

void assert_text_at(const char *file, int line, const char *seen, const char *wanted, bool whole);
#define ASSERT_TEXT(seen, wanted) assert_text_at(__FILE__, __LINE__, seen, wanted, true)
#define ASSERT_HOLDS(seen, part) assert_text_at(__FILE__, __LINE__, seen, part, false)
