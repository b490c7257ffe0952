#include "codec/yaml_events.h"

#include <string.h>
#include <sys/param.h>

#include "base/arena.h"
#include "base/text.h"

static size_t encoding_error_line(const struct yaml_events *events)
{
    size_t offset = events->parser.problem_offset;
    if (events->stream)
        return events->last_line;
    size_t line = 1;
    for (size_t i = 0; i < offset && i < events->length; i++)
        line += events->bytes[i] == '\n';
    return line;
}

bool yaml_events_advance(struct yaml_events *events)
{
    const yaml_parser_t *parser = &events->parser;
    yaml_event_delete(&events->event);
    if (yaml_parser_parse(&events->parser, &events->event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        arena_abandon(ARENA_BUSY);
    if (parser->error == YAML_READER_ERROR)
        return error_set(events->error, "%s:%zu: not UTF-8, or UTF-16 with a byte order mark: %s",
                         events->file, encoding_error_line(events), parser->problem);
    const char *context = "";
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        context = text_format(" %s (from line %zu)", parser->context,
                              parser->context_mark.line + events->first_line);
    else if (strstr(parser->problem, "cannot start any token"))
        context = " (indent with spaces, not a tab; quote a value that starts with @, ` or %)";
    else if (strstr(parser->problem, "Unicode character escape"))
        context = " (YAML has no surrogate pairs: write the character itself, or as \\U0001F600)";
    else if (strstr(parser->problem, "mapping values are not allowed"))
        context = " (on this line and the one before, check the indentation, that an ordinary "
                  "space follows each colon, and that a comment starts with #; quote a value with "
                  "\": \" in it)";
    return error_set(events->error, "%s:%zu: invalid YAML: %s%s", events->file,
                     parser->problem_mark.line + events->first_line, parser->problem, context);
}

/* Gives at most one line. */
static int read_from_stream(void *context, unsigned char *bytes, size_t size, size_t *given)
{
    struct yaml_events *events = context;
    struct source *source = events->stream;
    if (source->line > events->last_line)
        source_skip_mark(source);
    events->last_line = source->line;
    *given = source_peek(source, 0) == EOF ? 0 : MIN(size, source->left);
    if (*given == 0)
        return 1;
    unsigned char *end = memccpy(bytes, source->next, '\n', *given);
    *given = end ? (size_t)(end - bytes) : *given;
    source_skip(source, *given);
    return 1;
}

void yaml_events_open(struct yaml_events *events)
{
    if (!yaml_parser_initialize(&events->parser))
        arena_abandon(ARENA_BUSY);
    if (events->stream)
        yaml_parser_set_input(&events->parser, read_from_stream, events);
    else
        yaml_parser_set_input_string(&events->parser, (const unsigned char *)events->bytes,
                                     events->length);
}

void yaml_events_close(struct yaml_events *events)
{
    yaml_event_delete(&events->event);
    yaml_parser_delete(&events->parser);
}
