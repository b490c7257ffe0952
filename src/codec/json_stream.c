#include "codec/json_stream.h"

#include "base/arena.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/json_scan.h"

/* A scan that stops nearer than this to the end of the buffer may have met half a token. */
#define TOKEN_MARGIN 16

/* The place of the first byte from `ahead` on that is no blank. */
static size_t find_token(struct source *source, size_t ahead)
{
    for (int byte; (byte = source_peek(source, ahead)) > 0 && strchr(" \n\r\t", byte);)
        ahead++;
    return ahead;
}

static int peek_token(struct source *source)
{
    source_skip(source, find_token(source, 0));
    return source_peek(source, 0);
}

static bool accept(struct source *source, int byte)
{
    bool found = peek_token(source) == byte;
    source_skip(source, found);
    return found;
}

static bool expect(struct source *source, int byte, const char *wanted, struct error *error)
{
    return accept(source, byte) ||
           error_set(error, "%s:%zu: invalid JSON: %s is expected%s", source->name, source->line,
                     wanted, source->left ? "" : ", but the file ends");
}

json_t *json_read_value(struct source *source, struct error *error)
{
    peek_token(source);
    struct arena_mark mark = arena_mark();
    for (;;) {
        struct json_scan scan = {source->next, source->left, .as_kubectl = true};
        json_t *value = json_scan(&scan);
        if (scan.too_deep && !source->cuts_depth) {
            error_set(error, "%s:%zu: nested deeper than the limit of %d levels", source->name,
                      source->line, NESTING_MAX);
            return NULL;
        }
        if (scan.length - scan.offset < TOKEN_MARGIN)
            source_peek(source, 2 * scan.length);
        if (source->left == scan.length) {
            source_skip(source, scan.offset);
            if (!value)
                error_set(error, "%s:%zu: invalid JSON: %s", source->name, source->line,
                          scan.fault);
            return value;
        }
        arena_rewind(mark);
    }
}

static bool read_items(struct source *source, const json_t *list, const struct document_sink *sink,
                       struct error *error)
{
    if (accept(source, ']'))
        return true;
    do {
        struct arena_mark mark = arena_mark();
        peek_token(source);
        size_t line = source->line;
        json_t *item = json_read_value(source, error);
        if (!item)
            return false;
        sink->take_item(sink->context, item, line, member_text(list, "apiVersion"),
                        member_text(list, "kind"));
        arena_rewind(mark);
    } while (accept(source, ','));
    return expect(source, ']', "',' or ']'", error);
}

static bool read_members(struct source *source, json_t *object, const struct document_sink *sink,
                         struct error *error)
{
    do {
        if (peek_token(source) != '"')
            return expect(source, '"', "a key in double quotes", error);
        const char *key = json_string_value(json_read_value(source, error));
        if (!key || !expect(source, ':', "':'", error))
            return false;
        bool has_items = text_is(key, "items") && accept(source, '[');
        json_t *value = has_items ? json_array() : json_read_value(source, error);
        if (!value || (has_items && !read_items(source, object, sink, error)))
            return false;
        json_object_set_new_nocheck(object, key, value);
    } while (accept(source, ','));
    return expect(source, '}', "',' or '}'", error);
}

/* Looks without taking, because YAML needs its indentation. `{kind: Pod}` is YAML. */
static bool map_comes_next(struct source *source)
{
    source_skip_mark(source);
    size_t brace = find_token(source, 0);
    return source_peek(source, brace) == '{' &&
           source_peek(source, find_token(source, brace + 1)) == '"';
}

bool json_read_stream(struct source *source, const struct document_sink *sink, struct error *error)
{
    for (; map_comes_next(source); peek_token(source)) {
        struct arena_mark mark = arena_mark();
        accept(source, '{');
        size_t line = source->line;
        json_t *object = json_object();
        if (!read_members(source, object, sink, error))
            return false;
        sink->take_document(sink->context, object, line);
        arena_rewind(mark);
    }
    return true;
}
