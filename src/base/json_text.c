#include "base/json_text.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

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

const char *json_to_line(const json_t *json)
{
    size_t flags = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY;
    char usual[4 * KIB];
    size_t length = json_dumpb(json, usual, sizeof usual, flags);
    char *line = length <= sizeof usual ? text_copy(usual, length) : arena_alloc(length + 1);
    if (length > sizeof usual)
        json_dumpb(json, line, length, flags);
    /* DEL is the one control character that jansson leaves raw. */
    return strchr(line, 0x7f) ? text_escape(line, 6 * length) : line;
}
