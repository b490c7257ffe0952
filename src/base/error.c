#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"

static void compose(struct error *error, const char *tail, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

static void compose(struct error *error, const char *tail, const char *format, va_list arguments)
{
    char raw[2 * sizeof error->text];
    vsnprintf(raw, sizeof error->text, format, arguments);
    size_t length = strlen(raw);
    snprintf(raw + length, sizeof raw - length, "%s", tail);
    text_escape_into(error->text, sizeof error->text, raw);
}

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, "", format, arguments);
    va_end(arguments);
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->text, format, arguments);
    va_end(arguments);
    return false;
}
