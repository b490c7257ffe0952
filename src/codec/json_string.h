/* The scanner's reading of strings. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *bytes;
    size_t length;
};

/* Finds a quote, a backslash, a control character or a byte beyond ASCII, 16 bytes at a time. */
static inline const char *json_string_skip_plain(const char *at, const char *end)
{
    for (signed char block __attribute__((vector_size(16))); end - at >= 16; at += 16) {
        memcpy(&block, at, sizeof block);
        block = (block < ' ') | (block == '"') | (block == '\\');
        uint64_t halves[2];
        memcpy(halves, &block, sizeof block);
        if (halves[0])
            return at + (unsigned)__builtin_ctzll(le64toh(halves[0])) / 8;
        if (halves[1])
            return at + 8 + (unsigned)__builtin_ctzll(le64toh(halves[1])) / 8;
    }
    while (at < end && (signed char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* Moves `*at` on to the closing quote of the string whose text is at `start`, and sets `text`
 * unless it is NULL. Returns NULL, or what is wrong at `*at`. */
const char *json_string_finish(const char *start, const char **at, const char *end,
                               struct span *text);
