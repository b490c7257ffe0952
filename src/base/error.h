/* The error convention: a function that can fail returns false or NULL and fills a struct error,
 * to which its callers may add context. The text is one line, fit to show to a person. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

struct error {
    char text[1024];
};

/* Both return false, for `return error_set(...)`. Neither needs an arena. Control characters in
 * the result are escaped. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
