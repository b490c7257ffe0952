#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"

void buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t capacity = 2 * buffer->capacity + extra + 64;
    char *bytes = arena_alloc(capacity);
    if (buffer->bytes)
        memcpy(bytes, buffer->bytes, buffer->length);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->bytes ? buffer->bytes : "";
}

char *text_copy(const char *bytes, size_t length)
{
    return memcpy(arena_alloc(length + 1), bytes, length);
}

static const char *format_list(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

static const char *format_list(const char *format, va_list arguments)
{
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(small, sizeof small, format, again);
    va_end(again);
    if (length < 0)
        arena_abandon(ARENA_BUSY);
    if ((size_t)length < sizeof small)
        return text_copy(small, (size_t)length);
    char *text = arena_alloc((size_t)length + 1);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

const char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_add(buffer, format_list(format, arguments));
    va_end(arguments);
}

const char *text_join(const struct list *texts, const char *separator)
{
    struct buffer joined = {0};
    LIST_EACH (const char, text, texts) {
        if (text_at > 0)
            buffer_add(&joined, separator);
        buffer_add(&joined, text);
    }
    return buffer_text(&joined);
}

struct list text_split(const char *text, char separator)
{
    struct list pieces = {0};
    while (*text) {
        const char *stop = strchrnul(text, separator);
        const char *end = stop;
        while (text < end && isspace((unsigned char)*text))
            text++;
        while (text < end && isspace((unsigned char)end[-1]))
            end--;
        if (text < end)
            list_add(&pieces, text_copy(text, (size_t)(end - text)));
        text = *stop ? stop + 1 : stop;
    }
    return pieces;
}

bool text_is(const char *text, const char *other)
{
    return strcmp(text, other) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_starts_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text_starts(text, *prefixes))
            return true;
    return false;
}

bool text_among(const char *text, const char *const *choices)
{
    for (; *choices; choices++)
        if (*text == **choices && text_is(text, *choices))
            return true;
    return false;
}

const char *text_escape(const char *text, size_t max)
{
    size_t longest = 6 * strnlen(text, max) + 8;
    size_t size = longest < max + 1 ? longest : max + 1;
    char *out = arena_alloc(size);
    text_escape_into(out, size, text);
    return out;
}

const char *text_quote(const char *text)
{
    char shown[TEXT_SHOWN_MAX + 1];
    text_escape_into(shown, sizeof shown, text);
    return text_format("\"%s\"", shown);
}

#define SPELLING_MAX 64
#define CHOICES_LISTED_MAX 20

size_t text_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, SPELLING_MAX);
    size_t b_length = strnlen(b, SPELLING_MAX);
    size_t row[SPELLING_MAX + 1] = {0};
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t replace = diagonal + differs;
            size_t insert = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < insert ? replace : insert;
        }
    }
    return row[b_length];
}

const char *text_suggest(const char *text, const struct list *choices)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    LIST_EACH (const char, choice, choices) {
        size_t distance = text_distance(text, choice);
        if (distance < least) {
            least = distance;
            nearest = choice;
        }
    }
    /* A third of its letters may be wrong. A flag's dashes say nothing. */
    if (nearest && 3 * least <= strlen(nearest) - strspn(nearest, "-"))
        return text_format("; did you mean %s?", text_quote(nearest));
    return nearest && choices->count <= CHOICES_LISTED_MAX
               ? text_format("; the choices are %s", text_join(choices, ", "))
               : "";
}
