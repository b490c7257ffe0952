/* Strings, in the running arena. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/list.h"

/* How much of a user's value a message shows, in bytes. */
#define TEXT_SHOWN_MAX 160

/* Text that grows. Zero is empty. */
struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
};

/* Makes room for at least `extra` more bytes. */
void buffer_grow(struct buffer *buffer, size_t extra);

static inline void buffer_append(struct buffer *buffer, const char *bytes, size_t length)
{
    if (!buffer->bytes || length >= buffer->capacity - buffer->length)
        buffer_grow(buffer, length);
    char *end = buffer->bytes + buffer->length;
    buffer->length += length;
    memcpy(end, bytes, length);
    end[length] = '\0';
}

static inline void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
const char *buffer_text(const struct buffer *buffer);

char *text_copy(const char *bytes, size_t length);
const char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
const char *text_join(const struct list *texts, const char *separator);

/* The pieces between separators, without the blanks around them. Empty ones are left out. */
struct list text_split(const char *text, char separator);

bool text_is(const char *text, const char *other);
bool text_starts(const char *text, const char *prefix);

/* `prefixes` ends with NULL. */
bool text_starts_any(const char *text, const char *const *prefixes);

/* Whether `text` is in a list that ends with NULL. */
bool text_among(const char *text, const char *const *choices);

/* As text_escape_into, in at most `max` bytes. */
const char *text_escape(const char *text, size_t max);

/* A user's value as a message shows it: escaped, shortened and in double quotes. */
const char *text_quote(const char *text);

/* Levenshtein's, ignoring case. */
size_t text_distance(const char *a, const char *b);

/* `; did you mean "x"?` for the choice that is nearest in spelling. If none is near, a list of them
 * all, or "" if they are many. */
const char *text_suggest(const char *text, const struct list *choices);
