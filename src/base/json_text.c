#include "base/json_text.h"

#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "base/arena.h"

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

json_t *number_to_json(double number)
{
    bool whole = number > -9e18 && number < 9e18 && number == (double)(json_int_t)number;
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

/* Returns how many bytes of `text` it stands for. */
static size_t add_escape(struct buffer *buffer, const char *text)
{
    static const char specials[] = "\"\\\b\f\n\r\t";
    const char *special = strchr(specials, *text);
    uint32_t point = 0;
    size_t length = text_decode(text, strnlen(text, 4), &point);
    if (special) {
        buffer_append(buffer, (char[]){'\\', "\"\\bfnrt"[special - specials]}, 2);
    } else if (length == 0 || point == 0x7f) {
        buffer_format(buffer, length ? "\\u%04x" : "\\\\x%02x", (uint8_t)*text);
    } else {
        uint16_t units[2];
        for (int i = 0, count = u16_uctomb(units, point, 2); i < count; i++) {
            char escape[] = "\\u0000";
            for (unsigned digit = 0; digit < 4; digit++)
                escape[5 - digit] = "0123456789ABCDEF"[(unsigned)units[i] >> 4 * digit & 0xfU];
            buffer_append(buffer, escape, sizeof escape - 1);
        }
    }
    return length ? length : 1;
}

void buffer_add_json_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, "\"");
    while (*text) {
        const char *start = text;
        while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            text++;
        buffer_append(buffer, start, (size_t)(text - start));
        if (*text)
            text += add_escape(buffer, text);
    }
    buffer_add(buffer, "\"");
}

struct constant {
    const json_t *json;
    const char *text;
};

static int by_address(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)(*(const struct constant *const *)a)->json;
    uintptr_t second = (uintptr_t)(*(const struct constant *const *)b)->json;
    return (first > second) - (first < second);
}

void json_constants_add(struct json_constants *constants, const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        json_constants_add(constants, json_array_get(json, i));
    if (!json_is_object(json))
        return;
    struct constant *constant = ARENA_NEW(struct constant);
    *constant = (struct constant){json, json_to_line(json)};
    list_add(&constants->entries, constant);
}

void json_constants_sort(struct json_constants *constants)
{
    if (constants->entries.count)
        qsort((void *)constants->entries.items, constants->entries.count, sizeof(void *),
              by_address);
}

static const char *find_constant(const struct json_constants *constants, const json_t *json)
{
    const struct constant *wanted = &(struct constant){json};
    const struct constant *const *found =
        constants && constants->entries.count
            ? bsearch(&wanted, constants->entries.items, constants->entries.count, sizeof(void *),
                      by_address)
            : NULL;
    return found ? (*found)->text : NULL;
}

void buffer_add_json(struct buffer *buffer, const json_t *json,
                     const struct json_constants *constants)
{
    const char *separator = "";
    const char *ready = json_is_object(json) ? find_constant(constants, json) : NULL;
    if (ready) {
        buffer_add(buffer, ready);
    } else if (json_is_boolean(json)) {
        buffer_add(buffer, json_is_true(json) ? "true" : "false");
    } else if (json_is_string(json)) {
        buffer_add_json_text(buffer, json_string_value(json));
    } else if (json_is_object(json)) {
        const char *key;
        json_t *value;
        buffer_add(buffer, "{");
        json_object_foreach ((json_t *)json, key, value) {
            buffer_add(buffer, separator);
            buffer_add_json_text(buffer, key);
            buffer_add(buffer, ":");
            buffer_add_json(buffer, value, constants);
            separator = ",";
        }
        buffer_add(buffer, "}");
    } else if (json_is_array(json)) {
        buffer_add(buffer, "[");
        for (size_t i = 0; i < json_array_size(json); i++) {
            buffer_add(buffer, i ? "," : "");
            buffer_add_json(buffer, json_array_get(json, i), constants);
        }
        buffer_add(buffer, "]");
    } else {
        char scalar[32];
        buffer_append(buffer, scalar, json_dumpb(json, scalar, sizeof scalar, JSON_ENCODE_ANY));
    }
}

const char *json_to_line(const json_t *json)
{
    struct buffer line = {0};
    buffer_add_json(&line, json, NULL);
    return buffer_text(&line);
}
