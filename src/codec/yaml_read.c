#include "codec/yaml_read.h"

#include <string.h>
#include <sys/param.h>
#include <yaml.h>

#include "base/arena.h"
#include "base/text.h"
#include "codec/base64.h"
#include "codec/json.h"

/* Long text weighs one node more for each run of this many bytes. */
#define BYTES_PER_NODE 64

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *file;
    size_t first_line;
    struct error *error;
    bool succeeded;

    struct source *stream; /* NULL when reading `bytes` into `documents` */
    const struct document_sink *sink;
    size_t last_line; /* that libyaml was given, and whose encoding it checked at once */
    const char *bytes;
    size_t length;
    struct list *documents;

    struct map anchors;
    size_t anchors_defined;
    size_t written; /* nodes in this document */
    size_t aliased;
};

static size_t encoding_error_line(const struct reader *reader)
{
    size_t offset = reader->parser.problem_offset;
    if (reader->stream)
        return reader->last_line;
    size_t line = 1;
    for (size_t i = 0; i < offset && i < reader->length; i++)
        line += reader->bytes[i] == '\n';
    return line;
}

static bool advance(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        arena_abandon(ARENA_BUSY);
    if (parser->error == YAML_READER_ERROR)
        return error_set(reader->error, "%s:%zu: not UTF-8, or UTF-16 with a byte order mark: %s",
                         reader->file, encoding_error_line(reader), parser->problem);
    const char *context = "";
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        context = text_format(" %s (from line %zu)", parser->context,
                              parser->context_mark.line + reader->first_line);
    else if (strstr(parser->problem, "cannot start any token"))
        context = " (indent with spaces, not a tab; quote a value that starts with @, ` or %)";
    return error_set(reader->error, "%s:%zu: invalid YAML: %s%s", reader->file,
                     parser->problem_mark.line + reader->first_line, parser->problem, context);
}

static struct node *start_node(struct reader *reader, enum node_kind kind)
{
    struct node place = {.file = reader->file,
                         .line = reader->event.start_mark.line + reader->first_line};
    struct node *node = node_new(kind, &place);
    node->weight = 1;
    reader->written++;
    return node;
}

static const char *copy_replacing_nul(const char *bytes, size_t length)
{
    if (!memchr(bytes, '\0', length))
        return text_copy(bytes, length);
    struct buffer text = {0};
    for (size_t i = 0; i < length; i++)
        buffer_append(&text, bytes[i] ? &bytes[i] : TEXT_NUL, bytes[i] ? 1 : strlen(TEXT_NUL));
    return buffer_text(&text);
}

static bool apply_tag(struct reader *reader, struct node *node, const char *tag, const char *text)
{
    bool number = text_is(tag, YAML_INT_TAG) || text_is(tag, YAML_FLOAT_TAG);
    if (number || text_is(tag, YAML_BOOL_TAG) || text_is(tag, YAML_NULL_TAG)) {
        node_set_plain(node, text);
        enum node_kind tagged = text_is(tag, YAML_BOOL_TAG) ? NODE_BOOL : NODE_NULL;
        return node->kind == (number ? NODE_NUMBER : tagged) ||
               node_error(node, reader->error, "%s does not fit its tag %s", text_quote(text), tag);
    }
    node->text = text_is(tag, "tag:yaml.org,2002:binary") ? base64_decode(text) : text;
    node->value = node->text ? json_string(node->text) : NULL;
    return node->value || node_error(node, reader->error, "this value is not UTF-8 text");
}

static struct node *read_scalar(struct reader *reader)
{
    struct node *node = start_node(reader, NODE_TEXT);
    size_t length = reader->event.data.scalar.length;
    const char *text = copy_replacing_nul((const char *)reader->event.data.scalar.value, length);
    const char *tag = (const char *)reader->event.data.scalar.tag;
    node->weight += length / BYTES_PER_NODE;
    reader->written += length / BYTES_PER_NODE;
    if (!tag && reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
        node_set_plain(node, text);
    else if (!apply_tag(reader, node, tag ? tag : YAML_STR_TAG, text))
        return NULL;
    return node;
}

static const struct node *read_alias(struct reader *reader, size_t depth)
{
    const struct node *place = start_node(reader, NODE_NULL);
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct node *node = map_get(&reader->anchors, name);
    if (!node) {
        node_error(place, reader->error, "alias %s has no finished anchor before it",
                   text_quote(name));
        return NULL;
    }
    reader->aliased += node->weight;
    if (reader->aliased > YAML_ALIAS_ALLOWANCE + YAML_ALIAS_RATIO * reader->written) {
        node_error(place, reader->error, "aliases make this document over %d times larger",
                   YAML_ALIAS_RATIO);
        return NULL;
    }
    if (depth + node->depth > NESTING_MAX) {
        node_error(place, reader->error, "nested deeper than the limit of %d levels", NESTING_MAX);
        return NULL;
    }
    return node;
}

static const struct node *read_node(struct reader *reader, size_t depth, const struct node *owner);

static void count_child(struct node *parent, const struct node *child)
{
    parent->weight += child->weight;
    if (parent->depth <= child->depth)
        parent->depth = child->depth + 1;
}

static json_t *convert(const struct reader *reader, const struct node *node)
{
    struct error error;
    json_t *json = node_to_json(node, &error);
    if (!json)
        reader->sink->take_error(reader->sink->context, &error);
    return json;
}

static bool read_list(struct reader *reader, struct node *list, size_t depth,
                      const struct node *owner)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        struct arena_mark mark = arena_mark();
        size_t anchors_defined = reader->anchors_defined;
        const struct node *item = read_node(reader, depth, NULL);
        if (!item)
            return false;
        if (!owner) {
            list_add(&list->items, item);
            count_child(list, item);
            continue;
        }
        json_t *json = convert(reader, item);
        if (json)
            reader->sink->take_item(reader->sink->context, json, item->line,
                                    node_text(owner, "apiVersion"), node_text(owner, "kind"));
        if (anchors_defined == reader->anchors_defined)
            arena_rewind(mark);
    }
    return false;
}

static bool merge_map(struct reader *reader, struct node *map, const struct node *source,
                      struct map *merged)
{
    if (source->kind != NODE_MAP)
        return node_error(source, reader->error, "<< takes a map, or a list of maps");
    LIST_EACH (const struct pair, pair, &source->pairs.values) {
        bool first = set_add(merged, pair->key->text);
        if (first && (reader->stream || !node_get(map, pair->key->text)))
            map_put(&map->pairs, pair->key->text, pair);
    }
    return true;
}

static bool merge(struct reader *reader, struct node *map, const struct node *value)
{
    struct map merged = {0};
    if (value->kind != NODE_LIST)
        return merge_map(reader, map, value, &merged);
    LIST_EACH (const struct node, source, &value->items)
        if (!merge_map(reader, map, source, &merged))
            return false;
    return true;
}

/* kubectl types a key before it makes text of it, so `on:` is the key "true". */
static const struct node *key_as_kubectl(const struct node *key)
{
    if (key->kind == NODE_BOOL || json_is_integer(key->value))
        return node_new_text(json_to_line(key->value), key);
    if (json_is_real(key->value))
        return node_new_text(text_format("%.7g", json_real_value(key->value)), key);
    return key;
}

static bool read_pair(struct reader *reader, struct node *map, size_t depth, struct map *own_keys)
{
    bool plain = reader->event.type == YAML_SCALAR_EVENT &&
                 reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    const struct node *key = read_node(reader, depth, NULL);
    if (!key || !advance(reader))
        return false;
    if (key->kind == NODE_LIST || key->kind == NODE_MAP || key->kind == NODE_NULL)
        return node_error(key, reader->error, "a key must be text (is this a template?)");
    if (!reader->stream && !map_add(own_keys, key->text, key))
        return node_error(key, reader->error, "key %s is given twice (first on line %zu)",
                          text_quote(key->text),
                          ((const struct node *)map_get(own_keys, key->text))->line);
    bool is_items = reader->stream && depth == 1 && text_is(key->text, "items");
    const struct node *value = read_node(reader, depth, is_items ? map : NULL);
    if (!value)
        return false;
    count_child(map, key);
    count_child(map, value);
    if (plain && text_is(key->text, "<<"))
        return merge(reader, map, value);
    node_put(map, reader->stream ? key_as_kubectl(key) : key, value);
    return true;
}

static bool read_map(struct reader *reader, struct node *map, size_t depth)
{
    struct map own_keys = {0};
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (!read_pair(reader, map, depth, &own_keys))
            return false;
    }
    return false;
}

static struct node *read_collection(struct reader *reader, size_t depth, const struct node *owner)
{
    bool is_list = reader->event.type == YAML_SEQUENCE_START_EVENT;
    struct node *node = start_node(reader, is_list ? NODE_LIST : NODE_MAP);
    node->depth = 1;
    if (depth > NESTING_MAX) {
        node_error(node, reader->error, "nested deeper than the limit of %d levels", NESTING_MAX);
        return NULL;
    }
    bool read = is_list ? read_list(reader, node, depth, owner) : read_map(reader, node, depth);
    return read ? node : NULL;
}

static const char *copy_anchor(const yaml_event_t *event)
{
    const yaml_char_t *anchor = event->data.mapping_start.anchor;
    if (event->type == YAML_SCALAR_EVENT)
        anchor = event->data.scalar.anchor;
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        anchor = event->data.sequence_start.anchor;
    return anchor ? text_format("%s", (const char *)anchor) : NULL;
}

/* Reads the node that the current event starts, inside `depth` lists and maps. If it is the `items`
 * of the document `owner`, its entries go to the sink. */
static const struct node *read_node(struct reader *reader, size_t depth, const struct node *owner)
{
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    const char *anchor = copy_anchor(&reader->event);
    const struct node *node = reader->event.type == YAML_SCALAR_EVENT
                                  ? read_scalar(reader)
                                  : read_collection(reader, depth + 1, anchor ? NULL : owner);
    if (node && anchor) {
        map_put(&reader->anchors, anchor, node);
        reader->anchors_defined++;
    }
    return node;
}

static bool read_document(struct reader *reader)
{
    struct arena_mark mark = arena_mark();
    reader->anchors = (struct map){0};
    reader->written = reader->aliased = 0;
    const struct node *root = advance(reader) ? read_node(reader, 0, NULL) : NULL;
    if (!root || !advance(reader))
        return false;
    json_t *json = root->kind != NODE_NULL && reader->stream ? convert(reader, root) : NULL;
    if (json)
        reader->sink->take_document(reader->sink->context, json, root->line);
    if (root->kind != NODE_NULL && !reader->stream)
        list_add(reader->documents, root);
    if (reader->stream)
        arena_rewind(mark);
    return true;
}

/* Gives at most one line. */
static int read_from_stream(void *context, unsigned char *bytes, size_t size, size_t *given)
{
    struct reader *reader = context;
    struct source *source = reader->stream;
    if (source->line > reader->last_line)
        source_skip_mark(source);
    reader->last_line = source->line;
    *given = source_peek(source, 0) == EOF ? 0 : MIN(size, source->left);
    if (*given == 0)
        return 1;
    unsigned char *end = memccpy(bytes, source->next, '\n', *given);
    *given = end ? (size_t)(end - bytes) : *given;
    source_skip(source, *given);
    return 1;
}

static void read_documents(void *context)
{
    struct reader *reader = context;
    if (!yaml_parser_initialize(&reader->parser))
        arena_abandon(ARENA_BUSY);
    if (reader->stream)
        yaml_parser_set_input(&reader->parser, read_from_stream, reader);
    else
        yaml_parser_set_input_string(&reader->parser, (const unsigned char *)reader->bytes,
                                     reader->length);
    while (!reader->succeeded && advance(reader)) {
        if (reader->event.type == YAML_DOCUMENT_START_EVENT && !read_document(reader))
            return;
        reader->succeeded = reader->event.type == YAML_STREAM_END_EVENT;
    }
}

static void close_reader(void *context)
{
    struct reader *reader = context;
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}

bool yaml_read_all(const char *file, const char *bytes, size_t length, struct list *documents,
                   struct error *error)
{
    struct reader reader = {.file = file,
                            .first_line = 1,
                            .error = error,
                            .bytes = bytes,
                            .length = length,
                            .documents = documents};
    arena_guard(read_documents, close_reader, &reader);
    return reader.succeeded;
}

bool yaml_read_stream(struct source *source, const struct document_sink *sink, struct error *error)
{
    struct reader reader = {.file = source->name,
                            .first_line = source->line,
                            .error = error,
                            .stream = source,
                            .sink = sink};
    arena_guard(read_documents, close_reader, &reader);
    return reader.succeeded;
}
