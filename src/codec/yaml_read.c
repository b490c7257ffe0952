#include "codec/yaml_read.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "codec/base64.h"
#include "codec/json.h"
#include "codec/yaml_events.h"

/* Long text weighs one node more for each run of this many bytes. */
#define BYTES_PER_NODE 64

#define MERGE_MISUSED "<< takes a map, or a list of maps"

/* With a sink, a list or map is built as JSON at once, in `value`, and has no items or pairs. */
struct reader {
    struct yaml_events in;
    const struct document_sink *sink; /* NULL when reading into `documents` */
    struct list *documents;
    bool succeeded;

    struct map anchors;
    size_t anchors_defined;
    size_t written; /* nodes in this document */
    size_t aliased;
};

static struct node *start_node(struct reader *reader, enum node_kind kind)
{
    struct node place = {.file = reader->in.file,
                         .line = reader->in.event.start_mark.line + reader->in.first_line};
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
               node_error(node, reader->in.error, "%s does not fit its tag %s", text_quote(text),
                          tag);
    }
    node->text = text_is(tag, "tag:yaml.org,2002:binary") ? base64_decode(text) : text;
    node->value = node->text ? json_string(node->text) : NULL;
    return node->value || node_error(node, reader->in.error, "this value is not UTF-8 text");
}

/* Whether the event is a short, unquoted scalar with no tag or anchor that can only be text, as
 * most keys and values are. No number starts with a letter, and no keyword is longer than "false".
 */
static bool is_word(const yaml_event_t *event)
{
    if (event->type != YAML_SCALAR_EVENT || event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
        event->data.scalar.tag || event->data.scalar.anchor)
        return false;
    int first = event->data.scalar.value[0] | ('a' - 'A');
    size_t length = event->data.scalar.length;
    return first >= 'a' && first <= 'z' && length < BYTES_PER_NODE &&
           (length > strlen("false") || !strchr("fnoty", first));
}

static struct node *read_scalar(struct reader *reader)
{
    struct node *node = start_node(reader, NODE_TEXT);
    size_t length = reader->in.event.data.scalar.length;
    if (is_word(&reader->in.event)) {
        node->value =
            json_stringn_nocheck((const char *)reader->in.event.data.scalar.value, length);
        node->text = json_string_value(node->value);
        return node;
    }
    const char *text = copy_replacing_nul((const char *)reader->in.event.data.scalar.value, length);
    const char *tag = (const char *)reader->in.event.data.scalar.tag;
    node->weight += length / BYTES_PER_NODE;
    reader->written += length / BYTES_PER_NODE;
    if (!tag && reader->in.event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
        node_set_plain(node, text);
    else if (!apply_tag(reader, node, tag ? tag : YAML_STR_TAG, text))
        return NULL;
    return node;
}

static const struct node *read_alias(struct reader *reader, size_t depth)
{
    const struct node *place = start_node(reader, NODE_NULL);
    const char *name = (const char *)reader->in.event.data.alias.anchor;
    const struct node *node = map_get(&reader->anchors, name);
    if (!node) {
        node_error(place, reader->in.error, "alias %s has no finished anchor before it",
                   text_quote(name));
        return NULL;
    }
    reader->aliased += node->weight;
    if (reader->aliased > YAML_ALIAS_ALLOWANCE + YAML_ALIAS_RATIO * reader->written) {
        node_error(place, reader->in.error, "aliases make this document over %d times larger",
                   YAML_ALIAS_RATIO);
        return NULL;
    }
    if (depth + node->depth > NESTING_MAX) {
        node_error(place, reader->in.error, "nested deeper than the limit of %d levels",
                   NESTING_MAX);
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

/* For a sink. A list or map with a number that JSON cannot hold has no value, as that number has
 * none, and takes its text and line. `key` is NULL in a list. */
static void add_value(struct node *parent, const char *key, const struct node *child)
{
    if (parent->value && !child->value) {
        parent->value = NULL;
        parent->text = child->text;
        parent->line = child->line;
    } else if (key) {
        json_object_set_nocheck(parent->value, key, child->value);
    } else {
        json_array_append(parent->value, child->value);
    }
}

/* The sink may change what it is given, so nothing in that may be shared through an anchor. */
static json_t *hand_over(const struct reader *reader, const struct node *node)
{
    if (node->value)
        return reader->anchors.values.count ? json_deep_copy(node->value) : node->value;
    struct error error;
    node_to_json(&(struct node){NODE_NUMBER, node->file, node->line, node->text}, &error);
    reader->sink->take_error(reader->sink->context, &error);
    return NULL;
}

static bool read_list(struct reader *reader, struct node *list, size_t depth,
                      const struct node *owner)
{
    while (yaml_events_advance(&reader->in)) {
        if (reader->in.event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        struct arena_mark mark = arena_mark();
        size_t anchors_defined = reader->anchors_defined;
        const struct node *item = read_node(reader, depth, NULL);
        if (!item)
            return false;
        if (!owner) {
            if (reader->sink)
                add_value(list, NULL, item);
            else
                list_add(&list->items, item);
            count_child(list, item);
            continue;
        }
        json_t *json = hand_over(reader, item);
        if (json)
            reader->sink->take_item(reader->sink->context, json, item->line,
                                    member_text(owner->value, "apiVersion"),
                                    member_text(owner->value, "kind"));
        if (anchors_defined == reader->anchors_defined)
            arena_rewind(mark);
    }
    return false;
}

static bool merge_map(struct reader *reader, struct node *map, const struct node *source)
{
    if (source->kind != NODE_MAP)
        return node_error(source, reader->in.error, MERGE_MISUSED);
    LIST_EACH (const struct pair, pair, &source->pairs.values)
        map_add(&map->pairs, pair->key->text, pair);
    return true;
}

/* As kubectl: the earlier of the merged maps wins, and it wins over the keys before `<<`. */
static bool merge_values(struct reader *reader, struct node *map, const struct node *sources)
{
    if (!sources->value) {
        add_value(map, NULL, sources);
        return true;
    }
    bool is_list = sources->kind == NODE_LIST;
    json_t *merged = json_object();
    for (size_t at = 0; at < (is_list ? json_array_size(sources->value) : 1); at++)
        if (json_object_update_missing(merged, is_list ? json_array_get(sources->value, at)
                                                       : sources->value) != 0)
            return node_error(sources, reader->in.error, MERGE_MISUSED);
    json_object_update(map->value, merged);
    return true;
}

static bool merge(struct reader *reader, struct node *map, const struct node *value)
{
    if (reader->sink)
        return merge_values(reader, map, value);
    if (value->kind != NODE_LIST)
        return merge_map(reader, map, value);
    LIST_EACH (const struct node, source, &value->items)
        if (!merge_map(reader, map, source))
            return false;
    return true;
}

/* kubectl types a key before it makes text of it, so `on:` is the key "true". */
static const char *key_as_kubectl(const struct node *key)
{
    if (key->kind == NODE_BOOL || json_is_integer(key->value))
        return json_to_line(key->value);
    return json_is_real(key->value) ? text_format("%.7g", json_real_value(key->value)) : key->text;
}

/* For a sink, which needs a key's text and no node. */
static bool read_member(struct reader *reader, struct node *map, const char *key, size_t depth)
{
    const struct node *value =
        read_node(reader, depth, depth == 1 && text_is(key, "items") ? map : NULL);
    if (value) {
        count_child(map, value);
        add_value(map, key, value);
    }
    return value != NULL;
}

static bool read_pair(struct reader *reader, struct node *map, size_t depth, struct map *own_keys)
{
    if (reader->sink && is_word(&reader->in.event)) {
        char word[BYTES_PER_NODE];
        memcpy(word, reader->in.event.data.scalar.value, reader->in.event.data.scalar.length + 1);
        reader->written++;
        map->weight++;
        return yaml_events_advance(&reader->in) && read_member(reader, map, word, depth);
    }
    bool plain = reader->in.event.type == YAML_SCALAR_EVENT &&
                 reader->in.event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    const struct node *key = read_node(reader, depth, NULL);
    if (!key || !yaml_events_advance(&reader->in))
        return false;
    if (key->kind == NODE_LIST || key->kind == NODE_MAP || key->kind == NODE_NULL)
        return node_error(key, reader->in.error, "a key must be text (is this a template?)");
    if (!reader->sink && !map_add(own_keys, key->text, key))
        return node_error(key, reader->in.error, "key %s is given twice (first on line %zu)",
                          text_quote(key->text),
                          ((const struct node *)map_get(own_keys, key->text))->line);
    count_child(map, key);
    bool merges = plain && text_is(key->text, "<<");
    if (reader->sink && !merges)
        return read_member(reader, map, key_as_kubectl(key), depth);
    const struct node *value = read_node(reader, depth, NULL);
    if (!value)
        return false;
    count_child(map, value);
    if (merges)
        return merge(reader, map, value);
    node_put(map, key, value);
    return true;
}

static bool read_map(struct reader *reader, struct node *map, size_t depth)
{
    struct map own_keys = {0};
    while (yaml_events_advance(&reader->in)) {
        if (reader->in.event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (!read_pair(reader, map, depth, &own_keys))
            return false;
    }
    return false;
}

static struct node *read_collection(struct reader *reader, size_t depth, const struct node *owner)
{
    bool is_list = reader->in.event.type == YAML_SEQUENCE_START_EVENT;
    struct node *node = start_node(reader, is_list ? NODE_LIST : NODE_MAP);
    node->depth = 1;
    if (reader->sink)
        node->value = is_list ? json_array() : json_object();
    if (depth > NESTING_MAX) {
        node_error(node, reader->in.error, "nested deeper than the limit of %d levels",
                   NESTING_MAX);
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
    if (reader->in.event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    const char *anchor = copy_anchor(&reader->in.event);
    const struct node *node = reader->in.event.type == YAML_SCALAR_EVENT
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
    const struct node *root = yaml_events_advance(&reader->in) ? read_node(reader, 0, NULL) : NULL;
    if (!root || !yaml_events_advance(&reader->in))
        return false;
    json_t *json = root->kind != NODE_NULL && reader->sink ? hand_over(reader, root) : NULL;
    if (json)
        reader->sink->take_document(reader->sink->context, json, root->line);
    if (root->kind != NODE_NULL && !reader->sink)
        list_add(reader->documents, root);
    if (reader->sink)
        arena_rewind(mark);
    return true;
}

static void read_documents(void *context)
{
    struct reader *reader = context;
    yaml_events_open(&reader->in);
    while (!reader->succeeded && yaml_events_advance(&reader->in)) {
        if (reader->in.event.type == YAML_DOCUMENT_START_EVENT && !read_document(reader))
            return;
        reader->succeeded = reader->in.event.type == YAML_STREAM_END_EVENT;
    }
}

static void close_reader(void *context)
{
    yaml_events_close(&((struct reader *)context)->in);
}

bool yaml_read_all(const char *file, const char *bytes, size_t length, struct list *documents,
                   struct error *error)
{
    struct reader reader = {{file, 1, error, NULL, bytes, length}, .documents = documents};
    arena_guard(read_documents, close_reader, &reader);
    return reader.succeeded;
}

bool yaml_read_stream(struct source *source, const struct document_sink *sink, struct error *error)
{
    struct reader reader = {{source->name, source->line, error, source}, sink};
    arena_guard(read_documents, close_reader, &reader);
    return reader.succeeded;
}
