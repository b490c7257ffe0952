#include "base/escape.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

/* mbrtowc would need a locale, which the image does not have. */
size_t text_decode(const char *bytes, size_t available, uint32_t *point)
{
    int length = u8_mbtoucr(point, (const uint8_t *)bytes, available);
    return length > 0 ? (size_t)length : 0;
}

static bool is_invisible(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point <= 0x9f) || point == 0x61c ||
           (point >= 0x200b && point <= 0x200f) || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069) || point == 0xfeff || point == 0xfffe ||
           point == 0xffff;
}

/* Persian and emoji are spelt with these. After ASCII one could only disguise a name. */
static bool joins(uint32_t before, uint32_t point)
{
    return (point == 0x200c || point == 0x200d) && before > 0x7f && !is_invisible(before);
}

void text_escape_into(char *out, size_t size, const char *text)
{
    size_t length = 0;
    size_t cut = 0; /* the last whole character after which "..." fits */
    uint32_t before = 0;
    while (*text) {
        if (*text >= ' ' && *text <= '~' && length + 1 + sizeof "..." <= size) {
            before = 0;
            out[length++] = *text++;
            cut = length;
            continue;
        }
        uint32_t point = 0;
        size_t taken = text_decode(text, strnlen(text, 4), &point);
        char escape[12];
        const char *piece = escape;
        size_t piece_length = taken;
        if (taken == 0) {
            piece_length = (size_t)snprintf(escape, sizeof escape, "\\x%02x", (uint8_t)*text);
            taken = 1;
        } else if ((is_invisible(point) && !joins(before, point)) || point == TEXT_NUL_POINT) {
            piece_length =
                (size_t)snprintf(escape, sizeof escape, "\\u%04x", is_invisible(point) ? point : 0);
        } else {
            piece = text;
        }
        if (length + piece_length >= size) {
            memcpy(out + cut, "...", sizeof "...");
            return;
        }
        memcpy(out + length, piece, piece_length);
        length += piece_length;
        text += taken;
        before = piece == escape ? 0 : point;
        if (length + sizeof "..." <= size)
            cut = length;
    }
    out[length] = '\0';
}
