#include "codec/json_string.h"

#include <unistr.h>

#include "base/arena.h"
#include "base/escape.h"

#define UNIT_LENGTH 6 /* of \uXXXX */

/* The value of \uXXXX, or -1. */
static long read_unit(const char *at, const char *end)
{
    long unit = end - at >= UNIT_LENGTH && at[0] == '\\' && at[1] == 'u' ? 0 : -1;
    for (int i = 2; i < UNIT_LENGTH && unit >= 0; i++) {
        int letter = at[i] | 0x20;
        unit = at[i] >= '0' && at[i] <= '9'     ? unit * 16 + at[i] - '0'
               : letter >= 'a' && letter <= 'f' ? unit * 16 + letter - 'a' + 10
                                                : -1;
    }
    return unit;
}

/* Returns the length of the escape at `at`, or 0 if it is malformed. */
static inline size_t read_escape(const char *at, const char *end, ucs4_t *point)
{
    static const uint8_t letters[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                         ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    *point = end - at > 1 ? letters[(uint8_t)at[1]] : 0;
    if (*point)
        return 2;
    long first = read_unit(at, end);
    if (first < 0xd800 || first > 0xdfff) {
        *point = first ? (ucs4_t)first : TEXT_NUL_POINT;
        return first < 0 ? 0 : UNIT_LENGTH;
    }
    long second = read_unit(at + UNIT_LENGTH, end);
    *point = (ucs4_t)(0x10000 + (first - 0xd800) * 0x400 + second - 0xdc00);
    return first < 0xdc00 && second >= 0xdc00 && second <= 0xdfff ? 2 * UNIT_LENGTH : 0;
}

/* `length` is that of the result. */
static struct span unescape(const char *at, const char *end, size_t length)
{
    uint8_t *bytes = arena_alloc(length);
    for (size_t filled = 0; at < end;) {
        ucs4_t point = 0;
        if (*at != '\\') {
            bytes[filled++] = (uint8_t)*at++;
            continue;
        }
        at += read_escape(at, end, &point);
        filled += (size_t)u8_uctomb(bytes + filled, point, 4);
    }
    return (struct span){(const char *)bytes, length};
}

const char *json_string_finish(const char *start, const char **at, const char *end,
                               struct span *text)
{
    size_t saved = 0; /* by writing its escapes as UTF-8 */
    while ((*at = json_string_skip_plain(*at, end)) < end && **at != '"') {
        ucs4_t point = 0;
        size_t length = 0;
        if (**at == '\\') {
            if (!(length = read_escape(*at, end, &point)))
                return "a bad escape";
            saved += length - (point < 0x80 ? 1 : (size_t)u8_uctomb((uint8_t[4]){0}, point, 4));
        } else if ((uint8_t) * *at < ' ') {
            return "a control character or line break in a string";
        } else if (!(length = text_decode(*at, (size_t)(end - *at), &point))) {
            return "text that is not UTF-8";
        }
        *at += length;
    }
    if (*at == end)
        return "a string has no end";
    size_t length = (size_t)(*at - start);
    if (text)
        *text = saved ? unescape(start, *at, length - saved) : (struct span){start, length};
    return NULL;
}
