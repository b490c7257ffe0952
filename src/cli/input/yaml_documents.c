#include "cli/input/documents.h"
#include "codec/yaml_read.h"

struct reader {
    struct source *source;
    const struct document_sink *sink;
    size_t last_line;
};

static size_t read_bytes(void *context, char *bytes, size_t size)
{
    struct reader *reader = context;
    reader->last_line = reader->source->line;
    return source_read(reader->source, bytes, size);
}

/* A source gives at most a line at a time, and libyaml checks the encoding of each at once. */
static size_t last_line(void *context)
{
    return ((struct reader *)context)->last_line;
}

static void hand_over(const struct document_sink *sink, const struct node *node,
                      void (*take)(void *, json_t *, size_t))
{
    struct error error;
    json_t *json = node_to_json(node, &error);
    if (json)
        take(sink->context, json, node->line);
    else
        sink->take_error(sink->context, &error);
}

static bool take_item(void *context, const struct node *item)
{
    const struct document_sink *sink = ((struct reader *)context)->sink;
    if (!node_get(item, "kind"))
        return false;
    hand_over(sink, item, sink->take_item);
    return true;
}

static void take_document(void *context, const struct node *document)
{
    const struct document_sink *sink = ((struct reader *)context)->sink;
    hand_over(sink, document, sink->take_document);
}

bool documents_read_yaml(struct source *source, const struct document_sink *sink,
                         struct error *error)
{
    struct reader reader = {source, sink, source->line};
    struct yaml_stream stream = {source->name, source->line, &reader,      read_bytes,
                                 last_line,    take_item,    take_document};
    return yaml_read_stream(&stream, error);
}
