#include "codec/yaml_write.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "base/arena.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/node.h"

struct writer {
    yaml_emitter_t emitter;
    yaml_event_t event;
    const json_t *root;
    bool flow;
    struct buffer output;
};

/* Nothing but memory can fail: the text is valid UTF-8 and the output is a buffer. */
static void emit(struct writer *writer, int initialized)
{
    if (!initialized || !yaml_emitter_emit(&writer->emitter, &writer->event))
        arena_abandon(ARENA_BUSY);
}

static void emit_scalar(struct writer *writer, const char *bytes, size_t length,
                        yaml_scalar_style_t style)
{
    emit(writer, yaml_scalar_event_initialize(&writer->event, NULL, NULL, (yaml_char_t *)bytes,
                                              (int)length, 1, 1, style));
}

/* Unlike kubectl, other YAML 1.1 readers also type dates, times such as 1:30, and `=`. */
static bool could_be_typed(const char *text)
{
    struct node node = {0};
    node_set_plain(&node, text);
    bool numeric = strchr("+-.0123456789", *text) && strpbrk(text, "0123456789") &&
                   !text[strspn(text, "+-.0123456789:_ TtZeE")];
    return node.kind != NODE_TEXT || numeric || text_is(text, "<<") || text_is(text, "=");
}

static void emit_text(struct writer *writer, const char *text)
{
    struct buffer restored = {0};
    const char *rest = text;
    for (const char *nul; (nul = strstr(rest, TEXT_NUL)); rest = nul + strlen(TEXT_NUL)) {
        buffer_append(&restored, rest, (size_t)(nul - rest));
        buffer_append(&restored, "", 1);
    }
    buffer_add(&restored, rest);

    /* libyaml itself falls back to double quotes where a style cannot hold the text. */
    yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;
    if (could_be_typed(text))
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    else if (strchr(text, '\n'))
        style = writer->flow || text[strlen(text) - 1] != '\n' || strstr(text, "\n\n") ||
                        text[0] == '\n'
                    ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                    : YAML_LITERAL_SCALAR_STYLE;
    emit_scalar(writer, buffer_text(&restored), restored.length, style);
}

static const char *shortest_real(double number)
{
    const char *text = "";
    for (int digits = 15; digits <= 17 && strtod(text, NULL) != number; digits++)
        text = text_format("%.*g", digits, number);
    return *text ? text : "0";
}

static void emit_value(struct writer *writer, const json_t *value)
{
    yaml_event_t *event = &writer->event;
    if (json_is_object(value)) {
        yaml_mapping_style_t style =
            writer->flow ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE;
        emit(writer, yaml_mapping_start_event_initialize(event, NULL, NULL, 1, style));
        MEMBER_EACH (key, child, value) {
            emit_text(writer, key);
            emit_value(writer, child);
        }
        emit(writer, yaml_mapping_end_event_initialize(event));
    } else if (json_is_array(value)) {
        yaml_sequence_style_t style =
            writer->flow ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;
        emit(writer, yaml_sequence_start_event_initialize(event, NULL, NULL, 1, style));
        JSON_EACH (item, value)
            emit_value(writer, item);
        emit(writer, yaml_sequence_end_event_initialize(event));
    } else if (json_is_string(value)) {
        emit_text(writer, json_string_value(value));
    } else {
        const char *text =
            json_is_real(value) ? shortest_real(json_real_value(value)) : json_to_line(value);
        emit_scalar(writer, text, strlen(text), YAML_PLAIN_SCALAR_STYLE);
    }
}

static int append_output(void *buffer, unsigned char *bytes, size_t length)
{
    buffer_append(buffer, (const char *)bytes, length);
    return 1;
}

static void write_document(void *context)
{
    struct writer *writer = context;
    if (!yaml_emitter_initialize(&writer->emitter))
        arena_abandon(ARENA_BUSY);
    yaml_emitter_set_output(&writer->emitter, append_output, &writer->output);
    yaml_emitter_set_width(&writer->emitter, -1);
    emit(writer, yaml_stream_start_event_initialize(&writer->event, YAML_UTF8_ENCODING));
    emit(writer, yaml_document_start_event_initialize(&writer->event, NULL, NULL, NULL, 1));
    emit_value(writer, writer->root);
    emit(writer, yaml_document_end_event_initialize(&writer->event, 1));
}

static void close_writer(void *context)
{
    yaml_emitter_delete(&((struct writer *)context)->emitter);
}

const char *yaml_block(const json_t *value)
{
    struct writer writer = {.root = value};
    arena_guard(write_document, close_writer, &writer);
    return buffer_text(&writer.output);
}

const char *yaml_line(const json_t *value)
{
    struct writer writer = {.root = value, .flow = true};
    arena_guard(write_document, close_writer, &writer);
    const char *text = buffer_text(&writer.output);
    return text_copy(text, strcspn(text, "\n"));
}
