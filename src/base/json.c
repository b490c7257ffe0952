#include "base/json.h"

#include "base/text.h"

json_t *member(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool member_true(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

/* Arguments and file names need not be UTF-8, which JSON must be. */
static json_t *text_to_json(const char *text)
{
    json_t *json = json_string(text);
    return json ? json : json_string(text_escape(text, 4096));
}

void member_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new_nocheck(object, key, text_to_json(text));
}

json_t *texts_to_json(const struct list *texts)
{
    json_t *array = json_array();
    LIST_EACH (const char, text, texts)
        json_array_append_new(array, text_to_json(text));
    return array;
}

/* DEL is the one control character that jansson leaves raw. */
static int append_escaping_delete(const char *bytes, size_t length, void *buffer)
{
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == 0x7f) {
            buffer_append(buffer, bytes + start, i - start);
            buffer_add(buffer, "\\u007F");
            start = i + 1;
        }
    }
    buffer_append(buffer, bytes + start, length - start);
    return 0;
}

const char *json_to_line(const json_t *json)
{
    struct buffer line = {0};
    json_dump_callback(json, append_escaping_delete, &line,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    return buffer_text(&line);
}
