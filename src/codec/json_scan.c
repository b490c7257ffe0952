#include "codec/json_scan.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/json_text.h"
#include "codec/json_string.h"

#define JSON_DEFERRED ((json_type)(JSON_NULL + 1))
#define FEW_KEYS 16
#define SAFE_DIGITS 18 /* any number of so many fits an integer */

/* jansson stores it like any value, and with this count never touches it. */
struct deferred {
    json_t json;
    struct span text;
    json_t *value;
};

struct pass {
    const char *at;
    const char *end;
    size_t depth_left;
    bool checks_only; /* inside a deferred member, where each value is read as null */
    struct json_scan *scan;
};

/* The keys of a map that is not built. */
struct keys {
    size_t count;
    struct span few[FEW_KEYS];
    struct map many;
};

static json_t *fail(struct pass *pass, const char *fault)
{
    pass->scan->fault = pass->at == pass->end ? "it ends too soon" : fault;
    return NULL;
}

/* The byte that follows any blanks; 0 at the end. */
static inline char peek(struct pass *pass)
{
    for (; pass->at < pass->end; pass->at++) {
        char byte = *pass->at;
        if (byte > ' ' || (byte != ' ' && byte != '\n' && byte != '\t' && byte != '\r'))
            return byte;
    }
    return 0;
}

static inline bool accept(struct pass *pass, char byte)
{
    bool found = (pass->at < pass->end && *pass->at == byte) || peek(pass) == byte;
    pass->at += found;
    return found;
}

/* From its opening quote. With NULL for `text`, only checks it. */
static inline bool scan_string(struct pass *pass, struct span *text)
{
    const char *start = pass->at + 1;
    pass->at = json_string_skip_plain(start, pass->end);
    if (pass->at == pass->end || *pass->at != '"') {
        const char *fault = json_string_finish(start, &pass->at, pass->end, text);
        if (fault)
            return fail(pass, fault);
    } else if (text) {
        *text = (struct span){start, (size_t)(pass->at - start)};
    }
    pass->at++;
    return true;
}

/* Any but a small count is left to jansson. */
static json_t *scan_number(struct pass *pass)
{
    const char *start = pass->at;
    bool is_count = true;
    for (; pass->at < pass->end && *pass->at && strchr("0123456789+-.eE", *pass->at); pass->at++)
        is_count &= *pass->at >= '0' && *pass->at <= '9';
    size_t length = (size_t)(pass->at - start);
    if (length == 0)
        return fail(pass, "a value is expected");
    if (is_count && length <= SAFE_DIGITS && (*start != '0' || length == 1))
        return pass->checks_only ? json_null()
                                 : json_integer(strtoll(text_copy(start, length), NULL, 10));
    json_t *number = json_loadb(start, length, JSON_DECODE_ANY, NULL);
    if (!number)
        return fail(pass, "a number is malformed or too large");
    return pass->scan->as_kubectl && json_is_real(number) ? number_to_json(json_real_value(number))
                                                          : number;
}

static json_t *scan_word(struct pass *pass, const char *word, json_t *value)
{
    for (; *word; word++, pass->at++)
        if (pass->at == pass->end || *pass->at != *word)
            return fail(pass, "a value is expected");
    return value;
}

/* Finds the end of a list or map with no recursion and no memory. */
static json_t *skim(struct pass *pass)
{
    size_t open = 0;
    do {
        if (pass->at == pass->end)
            return fail(pass, NULL);
        char byte = *pass->at;
        if (byte != '"')
            pass->at++;
        else if (!scan_string(pass, NULL))
            return NULL;
        open += byte == '{' || byte == '[';
        open -= byte == '}' || byte == ']';
    } while (open > 0);
    return json_null();
}

static json_t *scan_value(struct pass *pass, const struct field *fields);

static json_t *defer(struct pass *pass)
{
    char first = peek(pass);
    if (first != '{' && first != '[' && first != '"')
        return scan_value(pass, NULL);
    if (pass->scan->skims)
        return skim(pass);
    struct deferred *deferred = ARENA_NEW(struct deferred);
    const char *start = pass->at;
    struct arena_mark mark = arena_mark();
    pass->checks_only = true;
    bool sound = scan_value(pass, NULL);
    pass->checks_only = false;
    arena_rewind(mark);
    *deferred = (struct deferred){{JSON_DEFERRED, SIZE_MAX}, {start, (size_t)(pass->at - start)}};
    return sound ? &deferred->json : NULL;
}

static inline bool is_same_span(struct span a, struct span b)
{
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

static bool add_key(struct keys *keys, struct span key)
{
    for (size_t i = 0; i < keys->count; i++)
        if (is_same_span(keys->few[i], key))
            return false;
    if (keys->count == FEW_KEYS)
        return set_add(&keys->many, text_copy(key.bytes, key.length));
    keys->few[keys->count++] = key;
    return true;
}

static bool add_member(json_t *object, const char *key, json_t *value)
{
    size_t size = json_object_size(object);
    json_object_set_new_nocheck(object, key, value);
    return json_object_size(object) > size;
}

static json_t *scan_members(struct pass *pass, json_t *object, const struct field *fields)
{
    struct keys keys; /* zeroing all of it would take longer than most maps do */
    keys.count = 0;
    keys.many = (struct map){0};
    do {
        struct span key;
        if (peek(pass) != '"')
            return fail(pass, "a key in double quotes is expected");
        if (!scan_string(pass, &key))
            return NULL;
        if (!accept(pass, ':'))
            return fail(pass, "':' is expected");
        const struct field *field = fields_find(fields, key.bytes, key.length);
        json_t *value =
            fields && !field ? defer(pass) : scan_value(pass, field ? field->fields : NULL);
        if (!value)
            return NULL;
        bool is_new =
            pass->checks_only
                ? add_key(&keys, key)
                : add_member(object, field ? field->name : text_copy(key.bytes, key.length), value);
        /* One key may have had NUL where the other has its stand-in. Nothing reads such a key. */
        if (!is_new && !pass->scan->as_kubectl &&
            !memmem(key.bytes, key.length, TEXT_NUL, strlen(TEXT_NUL)))
            return fail(pass, "a duplicate key");
    } while (accept(pass, ','));
    return accept(pass, '}') ? object : fail(pass, "',' or '}' is expected");
}

static json_t *scan_items(struct pass *pass, json_t *array, const struct field *fields)
{
    do {
        json_t *item = scan_value(pass, fields);
        if (!item)
            return NULL;
        if (!pass->checks_only)
            json_array_append_new(array, item);
    } while (accept(pass, ','));
    return accept(pass, ']') ? array : fail(pass, "',' or ']' is expected");
}

static inline json_t *scan_collection(struct pass *pass, const struct field *fields)
{
    if (pass->depth_left == 0) {
        pass->scan->too_deep = true;
        return skim(pass);
    }
    bool is_map = *pass->at++ == '{';
    json_t *value = pass->checks_only ? json_null() : is_map ? json_object() : json_array();
    if (accept(pass, is_map ? '}' : ']'))
        return value;
    pass->depth_left--;
    value = is_map ? scan_members(pass, value, fields) : scan_items(pass, value, fields);
    pass->depth_left++;
    return value;
}

static json_t *scan_value(struct pass *pass, const struct field *fields)
{
    struct span text = {0};
    switch (peek(pass)) {
    case '"':
        if (!scan_string(pass, pass->checks_only ? NULL : &text))
            return NULL;
        return pass->checks_only ? json_null() : json_stringn_nocheck(text.bytes, text.length);
    case '{':
    case '[':
        return scan_collection(pass, fields);
    case 't':
        return scan_word(pass, "true", json_true());
    case 'f':
        return scan_word(pass, "false", json_false());
    case 'n':
        return scan_word(pass, "null", json_null());
    default:
        return scan_number(pass);
    }
}

json_t *json_scan(struct json_scan *scan)
{
    struct pass pass = {scan->bytes, scan->bytes + scan->length, NESTING_MAX + scan->wrapping,
                        false, scan};
    json_t *value = scan_value(&pass, scan->fields);
    if (value && !scan->as_kubectl && (peek(&pass) || pass.at < pass.end))
        value = fail(&pass, "more text follows the value");
    scan->offset = (size_t)(pass.at - scan->bytes);
    return value;
}

bool json_spelt_alike(const json_t *a, const json_t *b)
{
    if (a->type != JSON_DEFERRED || b->type != JSON_DEFERRED)
        return false;
    const struct deferred *first = (const struct deferred *)a, *second = (const struct deferred *)b;
    return !first->value && !second->value && is_same_span(first->text, second->text);
}

json_t *json_resolve(const json_t *json)
{
    if (!json || json->type != JSON_DEFERRED)
        return (json_t *)json;
    struct deferred *deferred = (struct deferred *)json;
    if (!deferred->value) /* It was checked, its depth too. */
        deferred->value = json_scan(&(struct json_scan){deferred->text.bytes, deferred->text.length,
                                                        .wrapping = NESTING_MAX});
    return deferred->value;
}
