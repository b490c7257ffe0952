#include "admission/prune.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

struct pass {
    char *at;
    char *end;
    char *unmoved; /* the start of what is kept and not yet moved down to `out` */
    char *out;
    size_t depth_left;
    bool too_deep;
};

static void cut(struct pass *pass, const char *from, char *to)
{
    size_t kept = (size_t)(from - pass->unmoved);
    memmove(pass->out, pass->unmoved, kept);
    pass->out += kept;
    pass->unmoved = to;
}

static bool next_is(const struct pass *pass, char byte)
{
    return pass->at < pass->end && *pass->at == byte;
}

static bool accept(struct pass *pass, char byte)
{
    bool found = next_is(pass, byte);
    pass->at += found;
    return found;
}

static void skip_space(struct pass *pass)
{
    while (pass->at < pass->end &&
           (*pass->at == ' ' || *pass->at == '\n' || *pass->at == '\t' || *pass->at == '\r'))
        pass->at++;
}

static bool accept_token(struct pass *pass, char byte)
{
    if (accept(pass, byte))
        return true;
    skip_space(pass);
    return accept(pass, byte);
}

static bool scan_escape(struct pass *pass)
{
    char *escape = pass->at;
    size_t left = (size_t)(pass->end - escape);
    if (left >= 2 && escape[1] && strchr("\"\\/bfnrt", escape[1])) {
        pass->at += 2;
        return true;
    }
    size_t length = strlen(TEXT_NUL_ESCAPE);
    if (left < length || escape[1] != 'u')
        return false;
    for (size_t i = 2; i < length; i++)
        if (!isxdigit((unsigned char)escape[i]))
            return false;
    if (memcmp(escape, "\\u0000", length) == 0)
        memcpy(escape, TEXT_NUL_ESCAPE, length);
    pass->at += length;
    return true;
}

/* Nearly all of a review is such bytes, and a table is the fastest test for them. */
#define ORDINARY(byte) ((byte) >= 0x20 && (byte) != '"' && (byte) != '\\')
#define ORDINARY_4(n) ORDINARY(n), ORDINARY((n) + 1), ORDINARY((n) + 2), ORDINARY((n) + 3)
#define ORDINARY_16(n) ORDINARY_4(n), ORDINARY_4((n) + 4), ORDINARY_4((n) + 8), ORDINARY_4((n) + 12)
static const bool ordinary[256] = {ORDINARY_16(0x00), ORDINARY_16(0x10), ORDINARY_16(0x20),
                                   ORDINARY_16(0x30), ORDINARY_16(0x40), ORDINARY_16(0x50),
                                   ORDINARY_16(0x60), ORDINARY_16(0x70)};

static bool scan_string(struct pass *pass)
{
    if (!accept(pass, '"'))
        return false;
    for (;;) {
        char *at = pass->at;
        while (at < pass->end && ordinary[(unsigned char)*at])
            at++;
        pass->at = at;
        if (accept(pass, '"'))
            return true;
        if (at == pass->end || (unsigned char)*at < 0x20)
            return false;
        if (*at == '\\' && !scan_escape(pass))
            return false;
        uint32_t point = 0;
        if (pass->at == at)
            pass->at += text_decode(at, (size_t)(pass->end - at), &point);
        if (pass->at == at)
            return false;
    }
}

static bool scan_digits(struct pass *pass)
{
    const char *start = pass->at;
    while (pass->at < pass->end && *pass->at >= '0' && *pass->at <= '9')
        pass->at++;
    return pass->at > start;
}

static bool scan_number(struct pass *pass)
{
    accept(pass, '-');
    if (!accept(pass, '0') && !scan_digits(pass))
        return false;
    if (accept(pass, '.') && !scan_digits(pass))
        return false;
    if (!accept(pass, 'e') && !accept(pass, 'E'))
        return true;
    if (!accept(pass, '+'))
        accept(pass, '-');
    return scan_digits(pass);
}

static bool scan_word(struct pass *pass, const char *word)
{
    while (*word && accept(pass, *word))
        word++;
    return !*word;
}

/* Finds the end of a list or map without recursion, so that the request around it can be read. */
static bool skip_too_deep(struct pass *pass)
{
    size_t open = 0;
    pass->too_deep = true;
    do {
        if (pass->at == pass->end)
            return false;
        char byte = *pass->at;
        if (byte != '"')
            pass->at++;
        else if (!scan_string(pass))
            return false;
        open += byte == '{' || byte == '[';
        open -= byte == '}' || byte == ']';
    } while (open > 0);
    return true;
}

static bool scan_value(struct pass *pass, const struct field *fields);

static bool scan_members(struct pass *pass, const struct field *fields)
{
    if (accept_token(pass, '}'))
        return true;
    const char *comma = NULL; /* before this member, once an earlier one is kept */
    for (;;) {
        skip_space(pass);
        const char *key = pass->at;
        if (!scan_string(pass))
            return false;
        const struct field *field = fields_find(fields, key + 1, (size_t)(pass->at - key) - 2);
        if (!accept_token(pass, ':') || !scan_value(pass, field ? field->fields : NULL))
            return false;
        skip_space(pass);
        char *after = pass->at;
        bool more = accept(pass, ',');
        bool unread = field && field->type == FIELD_UNREAD;
        if (unread)
            cut(pass, comma ? comma : key, comma ? after : pass->at);
        if (comma || !unread)
            comma = after;
        if (!more)
            return accept(pass, '}');
    }
}

static bool scan_items(struct pass *pass, const struct field *fields)
{
    if (accept_token(pass, ']'))
        return true;
    do {
        if (!scan_value(pass, fields))
            return false;
    } while (accept_token(pass, ','));
    return accept(pass, ']');
}

static bool scan_value(struct pass *pass, const struct field *fields)
{
    skip_space(pass);
    if (next_is(pass, '"'))
        return scan_string(pass);
    if (next_is(pass, '{') || next_is(pass, '[')) {
        if (pass->depth_left == 0)
            return skip_too_deep(pass);
        pass->depth_left--;
        bool whole = *pass->at++ == '{' ? scan_members(pass, fields) : scan_items(pass, fields);
        pass->depth_left++;
        return whole;
    }
    if (next_is(pass, 't'))
        return scan_word(pass, "true");
    if (next_is(pass, 'f'))
        return scan_word(pass, "false");
    return next_is(pass, 'n') ? scan_word(pass, "null") : scan_number(pass);
}

struct pruned prune(char *bytes, size_t length, const struct field *fields, size_t depth_max)
{
    struct pass pass = {bytes, bytes + length, bytes, bytes, depth_max, false};
    bool is_json = scan_value(&pass, fields);
    if (is_json)
        skip_space(&pass);
    if (!is_json || pass.at != pass.end)
        return (struct pruned){false, pass.too_deep, (size_t)(pass.at - bytes)};
    cut(&pass, pass.end, pass.end);
    return (struct pruned){true, pass.too_deep, (size_t)(pass.out - bytes)};
}
