#include <string.h>

#include "cli/report/report.h"
#include "codec/yaml_write.h"
#include "engine/record.h"

static const char *unescape_token(const char *token)
{
    struct buffer key = {0};
    for (; *token; token++) {
        if (*token == '~')
            buffer_add(&key, *++token == '1' ? "/" : "~");
        else
            buffer_append(&key, token, 1);
    }
    return buffer_text(&key);
}

/* From a JSON Pointer to the path as violations and kubectl spell it. */
static const char *field_at(const char *pointer)
{
    struct buffer field = {0};
    struct list tokens = text_split(pointer, '/');
    LIST_EACH (const char, token, &tokens) {
        if (text_is(token, "-"))
            buffer_add(&field, "[]");
        else if (!token[strspn(token, "0123456789")])
            buffer_format(&field, "[%s]", token);
        else if (strpbrk(token, "~."))
            buffer_format(&field, "[%s]", text_quote(unescape_token(token)));
        else
            buffer_format(&field, "%s%s", token_at ? "." : "", token);
    }
    return buffer_text(&field);
}

static void print_value(bool has_colour, char sign, const struct change *change,
                        const json_t *value)
{
    const char *line = text_format("%c %s: %s", sign, field_at(change->pointer), yaml_line(value));
    printf("  %s  %s\n", terminal_paint(has_colour, sign == '+' ? COLOUR_GREEN : COLOUR_RED, line),
           terminal_paint(has_colour, COLOUR_DIM, text_format("# %s", change->cause)));
}

void patch_print(const struct patch *patch, bool has_colour)
{
    LIST_EACH (const struct change, change, &patch->changes) {
        /* The record only repeats the rest, at length. */
        if (strstr(field_at(change->pointer), "[\"" ANNOTATION_ADDED "\"]"))
            continue;
        if (change->before)
            print_value(has_colour, '-', change, change->before);
        if (change->value && !change->makes_room)
            print_value(has_colour, '+', change, change->value);
    }
}
