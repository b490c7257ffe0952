/* Characters, and how they are shown. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Every reader turns NUL into U+FDD0, which Unicode reserves for such use, and the YAML writer
 * turns it back. All text is therefore a C string, and "void\0all" never passes for "void". */
#define TEXT_NUL "\xef\xb7\x90"
#define TEXT_NUL_POINT 0xfdd0

/* The length of the UTF-8 character at `bytes`, or 0 if it is malformed. */
size_t text_decode(const char *bytes, size_t available, uint32_t *point);

/* Copies text so that it is safe on one line of a terminal, log or warning: control characters,
 * direction overrides and bad UTF-8 become escapes, and what does not fit in `size` (at least 8)
 * becomes "...". Needs no arena. */
void text_escape_into(char *out, size_t size, const char *text);
