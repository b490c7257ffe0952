#include <string.h>

#include "admission/prune.h"
#include "base/text.h"
#include "cli/input/documents.h"
#include "codec/json.h"

struct reader {
    struct source *source;
    const struct document_sink *sink;
    struct error *error;
};

static bool is_space(int byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static int peek_token(struct source *source)
{
    while (is_space(source_peek(source, 0)))
        source_next(source);
    return source_peek(source, 0);
}

static bool accept(struct source *source, int byte)
{
    return peek_token(source) == byte && source_next(source) == byte;
}

static bool expect(struct reader *reader, int byte, const char *wanted)
{
    struct source *source = reader->source;
    return accept(source, byte) ||
           error_set(reader->error, "%s:%zu: invalid JSON: %s expected%s", source->name,
                     source->line, wanted, peek_token(source) == EOF ? ", but the file ends" : "");
}

/* Takes the text of one value. jansson finds whatever is wrong inside it. */
static struct buffer take_value_text(struct source *source)
{
    struct buffer text = {0};
    char piece[256];
    size_t filled = 0;
    size_t open = 0;
    bool in_string = false;
    bool escaped = false;
    for (int byte; (byte = source_peek(source, 0)) != EOF;) {
        if (!in_string && open == 0 && byte && strchr(",:]} \t\r\n", byte))
            break;
        piece[filled++] = (char)source_next(source);
        if (filled == sizeof piece) {
            buffer_append(&text, piece, filled);
            filled = 0;
        }
        if (!in_string)
            open = open + (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        if (byte == '"' && !escaped)
            in_string = !in_string;
        escaped = in_string && byte == '\\' && !escaped;
        if (in_string && byte == '\n')
            break;
    }
    buffer_append(&text, piece, filled);
    return text;
}

/* Returns a new reference, as storing it drops the old one. */
static json_t *retype_numbers(json_t *json)
{
    const char *key;
    json_t *child;
    json_object_foreach (json, key, child)
        json_object_iter_set_new(json, json_object_key_to_iter(key), retype_numbers(child));
    JSON_EACH (item, json)
        json_array_set_new(json, item_at, retype_numbers(item));
    return json_is_real(json) ? number_to_json(json_real_value(json)) : json_incref(json);
}

static json_t *read_value(struct reader *reader)
{
    struct source *source = reader->source;
    peek_token(source);
    size_t line = source->line;
    struct buffer text = take_value_text(source);
    if (prune(text.bytes, text.length, NULL, NESTING_MAX).too_deep) {
        error_set(reader->error, "%s:%zu: nested deeper than the limit of %d levels", source->name,
                  line, NESTING_MAX);
        return NULL;
    }
    json_error_t fault;
    json_t *value = json_loadb(text.bytes, text.length, JSON_DECODE_ANY, &fault);
    if (!value)
        error_set(reader->error, "%s:%zu: invalid JSON: %s", source->name,
                  line + (size_t)fault.line - 1, fault.text);
    return retype_numbers(value);
}

static json_t *read_items(struct reader *reader)
{
    json_t *kept = json_array();
    if (accept(reader->source, ']'))
        return kept;
    do {
        struct arena_mark mark = arena_mark();
        peek_token(reader->source);
        size_t line = reader->source->line;
        json_t *item = read_value(reader);
        if (!item)
            return NULL;
        if (member(item, "kind")) {
            reader->sink->take_item(reader->sink->context, item, line);
            arena_rewind(mark);
        } else {
            json_array_append_new(kept, item);
        }
    } while (accept(reader->source, ','));
    return expect(reader, ']', "',' or ']'") ? kept : NULL;
}

static bool read_members(struct reader *reader, json_t *object)
{
    if (accept(reader->source, '}'))
        return true;
    do {
        if (peek_token(reader->source) != '"')
            return expect(reader, '"', "a key in double quotes");
        const char *key = json_string_value(read_value(reader));
        if (!key || !expect(reader, ':', "':'"))
            return false;
        json_t *value = text_is(key, "items") && accept(reader->source, '[') ? read_items(reader)
                                                                             : read_value(reader);
        if (!value)
            return false;
        json_object_set_new(object, key, value);
    } while (accept(reader->source, ','));
    return expect(reader, '}', "',' or '}'");
}

/* Looks without taking, because YAML needs its indentation. `{kind: Pod}` is YAML. */
static bool json_object_comes_next(struct source *source)
{
    size_t ahead = 0;
    while (is_space(source_peek(source, ahead)))
        ahead++;
    if (source_peek(source, ahead++) != '{')
        return false;
    while (is_space(source_peek(source, ahead)))
        ahead++;
    return source_peek(source, ahead) == '"';
}

bool documents_read_json(struct source *source, const struct document_sink *sink,
                         struct error *error)
{
    struct reader reader = {source, sink, error};
    while (json_object_comes_next(source)) {
        struct arena_mark mark = arena_mark();
        accept(source, '{');
        size_t line = source->line;
        json_t *object = json_object();
        if (!read_members(&reader, object))
            return false;
        sink->take_document(sink->context, object, line);
        arena_rewind(mark);
        peek_token(source);
    }
    return documents_read_yaml(source, sink, error);
}
