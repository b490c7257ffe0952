#include "codec/node.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "codec/json.h"

static const struct list no_items;

struct node *node_new(enum node_kind kind, const struct node *origin)
{
    struct node *node = ARENA_NEW(struct node);
    *node = (struct node){.kind = kind, .file = origin->file, .line = origin->line, .text = ""};
    return node;
}

struct node *node_new_text(const char *text, const struct node *origin)
{
    struct node *node = node_new(NODE_TEXT, origin);
    node->text = text;
    node->value = json_string_nocheck(text);
    return node;
}

/* Go's strconv.ParseInt with base 0, which is what kubectl's YAML library calls. */
static json_t *parse_integer(const char *text)
{
    bool negative = *text == '-';
    const char *digits = text + (negative || *text == '+');
    const char *mark = digits[0] == '0' && digits[1] ? strchr("xXoObB", digits[1]) : NULL;
    int base = digits[0] == '0' ? 8 : 10;
    if (mark) {
        base = strchr("xX", *mark) ? 16 : strchr("oO", *mark) ? 8 : 2;
        digits += 2;
    }
    if (!*digits || digits[strspn(digits, base == 16 ? "0123456789abcdefABCDEF" : "0123456789")])
        return NULL;
    char *end = NULL;
    errno = 0;
    unsigned long long size = strtoull(digits, &end, base);
    if (*end || errno)
        return NULL;
    if (size > (unsigned long long)INT64_MAX + negative)
        return json_real(negative ? -(double)size : (double)size);
    return json_integer((json_int_t)(negative ? 0 - size : size));
}

static json_t *parse_real(const char *text)
{
    if (text[strspn(text, "+-.0123456789eE")])
        return NULL;
    char *end = NULL;
    double number = strtod(text, &end);
    return end == text || *end || !isfinite(number) ? NULL : number_to_json(number);
}

static json_t *parse_number(const char *text)
{
    if (!strchr("+-.0123456789", *text))
        return NULL;
    char *bare = arena_alloc(strlen(text) + 1);
    char *out = bare;
    for (const char *at = text; *at; at++) {
        if (*at != '_')
            *out++ = *at;
        else if (*text == '.' && !(isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1])))
            return NULL; /* only here is Go's own rule for underscores applied */
    }
    /* The library reads "0b-1" as "-0b1". */
    if (text_starts(bare, "0b-") || text_starts(bare, "0b+"))
        return parse_integer(text_format("%c0b%s", bare[2], bare + 3));
    json_t *integer = parse_integer(bare);
    return integer ? integer : parse_real(bare);
}

void node_set_plain(struct node *node, const char *text)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const trues[] = {"y",    "Y",    "yes", "Yes", "YES", "true",
                                        "True", "TRUE", "on",  "On",  "ON",  NULL};
    static const char *const falses[] = {"n",     "N",     "no",  "No",  "NO",  "false",
                                         "False", "FALSE", "off", "Off", "OFF", NULL};
    static const char *const beyond_json[] = {".inf",  ".Inf",  ".INF",  "+.inf", "+.Inf",
                                              "+.INF", "-.inf", "-.Inf", "-.INF", ".nan",
                                              ".NaN",  ".NAN",  NULL};
    bool keyword = strnlen(text, sizeof "false") < sizeof "false";
    node->text = text;
    if (keyword && text_among(text, nulls)) {
        node->kind = NODE_NULL;
        node->value = json_null();
    } else if (keyword && (text_among(text, trues) || text_among(text, falses))) {
        node->kind = NODE_BOOL;
        node->value = json_boolean(text_among(text, trues));
    } else {
        node->kind = NODE_NUMBER;
        node->value = parse_number(text);
        if (!node->value && !(keyword && text_among(text, beyond_json))) {
            node->kind = NODE_TEXT;
            node->value = json_string_nocheck(text);
        }
    }
}

void node_put(struct node *map, const struct node *key, const struct node *value)
{
    struct pair *pair = ARENA_NEW(struct pair);
    *pair = (struct pair){key, value};
    map_put(&map->pairs, key->text, pair);
}

const struct node *node_get(const struct node *map, const char *key)
{
    const struct pair *pair = map ? map_get(&map->pairs, key) : NULL;
    return pair ? pair->value : NULL;
}

const char *node_text(const struct node *map, const char *key)
{
    const struct node *node = node_get(map, key);
    return node ? node->text : "";
}

bool node_true(const struct node *map, const char *key)
{
    const struct node *node = node_get(map, key);
    return node && json_is_true(node->value);
}

const struct list *node_items(const struct node *map, const char *key)
{
    const struct node *node = node_get(map, key);
    return node ? &node->items : &no_items;
}

const struct list *node_pairs(const struct node *map, const char *key)
{
    const struct node *node = node_get(map, key);
    return node ? &node->pairs.values : &no_items;
}

struct list node_texts(const struct node *map, const char *key)
{
    struct list texts = {0};
    LIST_EACH (const struct node, item, node_items(map, key))
        list_add(&texts, item->text);
    return texts;
}

const char *node_place(const struct node *node)
{
    return text_format("%s:%zu", text_escape(node->file, 512), node->line);
}

bool node_error(const struct node *node, struct error *error, const char *format, ...)
{
    char cause[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return error_set(error, "%s:%zu: %s", node->file, node->line, cause);
}

json_t *node_to_json(const struct node *node, struct error *error)
{
    if (node->kind != NODE_LIST && node->kind != NODE_MAP) {
        if (!node->value)
            node_error(node, error, "%s is not a number that Kubernetes can hold; quote it",
                       node->text);
        return node->value;
    }
    json_t *json = node->kind == NODE_LIST ? json_array() : json_object();
    LIST_EACH (const struct node, item, &node->items)
        if (json_array_append(json, node_to_json(item, error)) != 0)
            return NULL;
    LIST_EACH (const struct pair, pair, &node->pairs.values)
        if (json_object_set_nocheck(json, pair->key->text, node_to_json(pair->value, error)) != 0)
            return NULL;
    return json;
}
