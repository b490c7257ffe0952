#include "codec/schema.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>
#include <unistr.h>

#include "base/arena.h"
#include "base/text.h"
#include "codec/json.h"

const struct schema schema_text = {SCHEMA_TEXT};
const struct schema schema_name = {SCHEMA_TEXT, .pattern = "^.", .what = "some text"};
const struct schema schema_bool = {SCHEMA_BOOL};
const struct schema schema_count = {SCHEMA_COUNT};

static const struct node *mismatch(const struct node *node, const char *name, const char *wanted,
                                   struct error *error)
{
    const char *found = node->kind == NODE_LIST  ? "a list"
                        : node->kind == NODE_MAP ? "a map"
                                                 : text_quote(node->text);
    if (node->kind == NODE_NULL)
        node_error(node, error, "%s has no value; it must be %s", name, wanted);
    else
        node_error(node, error, "%s must be %s, not %s", name, wanted, found);
    return NULL;
}

static void *allocate(size_t size, void *unused)
{
    (void)unused;
    return arena_alloc(size);
}

static void leave_to_arena(void *memory, void *unused)
{
    (void)memory, (void)unused;
}

/* glibc's regcomp frees memory twice when an allocation fails, and its regexec then reports a
 * mismatch. PCRE2 takes the arena's memory, and this matcher of it never backtracks. */
static bool pattern_matches(const char *pattern, const char *text)
{
    struct arena_mark mark = arena_mark();
    pcre2_general_context *memory = pcre2_general_context_create(allocate, leave_to_arena, NULL);
    int states[1024];
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                     PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY, &(int){0}, &(size_t){0},
                                     pcre2_compile_context_create(memory));
    int found = pcre2_dfa_match(code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0,
                                PCRE2_DFA_SHORTEST, pcre2_match_data_create(1, memory), NULL,
                                states, sizeof states / sizeof *states);
    arena_rewind(mark);
    return found >= 0;
}

static const struct node *apply_text(const struct schema *schema, const struct node *node,
                                     const char *name, struct error *error)
{
    if (node->kind == NODE_NULL || node->kind == NODE_LIST || node->kind == NODE_MAP)
        return mismatch(node, name, schema->what ? schema->what : "text", error);
    if (strstr(node->text, TEXT_NUL))
        return mismatch(node, name, "text without a NUL", error);
    if (schema->choices && !text_among(node->text, schema->choices)) {
        struct list choices = list_of(schema->choices);
        node_error(node, error, "unknown %s %s%s", schema->what ? schema->what : name,
                   text_quote(node->text), text_suggest(node->text, &choices));
        return NULL;
    }
    if (schema->max_length &&
        u8_mbsnlen((const uint8_t *)node->text, strlen(node->text)) > schema->max_length)
        return mismatch(node, name, text_format("at most %zu characters", schema->max_length),
                        error);
    if (schema->pattern && !pattern_matches(schema->pattern, node->text))
        return mismatch(node, name, schema->what, error);
    return node_new_text(node->text, node);
}

static const struct node *apply_list(const struct schema *schema, const struct node *node,
                                     const char *name, struct error *error)
{
    if (node->kind != NODE_LIST)
        return mismatch(node, name, "a list", error);
    struct node *list = node_new(NODE_LIST, node);
    const char *item_name = text_format("an entry of %s", name);
    LIST_EACH (const struct node, item, &node->items) {
        const struct node *applied = schema_apply(schema->item, item, item_name, error);
        if (!applied)
            return NULL;
        list_add(&list->items, applied);
    }
    return list;
}

static const struct node *apply_map(const struct schema *schema, const struct node *node,
                                    const char *name, struct error *error)
{
    if (node->kind != NODE_MAP)
        return mismatch(node, name, "a map", error);
    struct node *map = node_new(NODE_MAP, node);
    LIST_EACH (const struct pair, pair, &node->pairs.values) {
        const struct node *key =
            schema_apply(schema->key, pair->key, text_format("a key of %s", name), error);
        const struct node *value = key ? schema_apply(schema->item, pair->value,
                                                      text_format("%s.%s", name, key->text), error)
                                       : NULL;
        if (!value)
            return NULL;
        node_put(map, key, value);
    }
    return map;
}

static const struct schema_field *find_field(const struct schema *schema, const struct node *key,
                                             const char *name, struct error *error)
{
    struct list names = {0};
    const struct schema_field *field = schema->fields;
    for (; field->name; field++)
        if (text_is(field->name, key->text))
            return field;
    for (field = schema->fields; field->name; field++)
        list_add(&names, field->name);
    node_error(key, error, "unknown key %s in %s%s", text_quote(key->text), name,
               text_suggest(key->text, &names));
    return NULL;
}

static const struct node *apply_record(const struct schema *schema, const struct node *node,
                                       const char *name, struct error *error)
{
    if (node->kind != NODE_MAP)
        return mismatch(node, name, "a map", error);
    struct node *record = node_new(NODE_MAP, node);
    LIST_EACH (const struct pair, pair, &node->pairs.values) {
        const struct schema_field *field = find_field(schema, pair->key, name, error);
        if (!field)
            return NULL;
        if (pair->value->kind == NODE_NULL && (field->flags & SCHEMA_MAY_BE_NULL))
            continue;
        const struct node *value = schema_apply(field->schema, pair->value, field->name, error);
        if (!value)
            return NULL;
        node_put(record, pair->key, value);
    }
    for (const struct schema_field *field = schema->fields; field->name; field++) {
        if ((field->flags & SCHEMA_REQUIRED) && !node_get(record, field->name)) {
            node_error(node, error, "%s needs the key \"%s\"", name, field->name);
            return NULL;
        }
    }
    return record;
}

static const struct node *apply_none_or(const struct schema *schema, const struct node *node,
                                        const char *name, struct error *error)
{
    if (node->kind != NODE_TEXT || !text_is(node->text, "none"))
        return schema_apply(schema->item, node, name, error);
    struct node *none = node_new_text(node->text, node);
    none->is_none = true;
    return none;
}

static const struct node *apply_type(const struct schema *schema, const struct node *node,
                                     const char *name, struct error *error)
{
    switch (schema->type) {
    case SCHEMA_TEXT:
        return apply_text(schema, node, name, error);
    case SCHEMA_BOOL:
        return node->kind == NODE_BOOL ? node
                                       : mismatch(node, name, "true or false, unquoted", error);
    case SCHEMA_COUNT:
        return json_is_integer(node->value) && json_integer_value(node->value) >= 0
                   ? node
                   : mismatch(node, name, "an unquoted whole number, zero or more", error);
    case SCHEMA_LIST:
        return apply_list(schema, node, name, error);
    case SCHEMA_MAP:
        return apply_map(schema, node, name, error);
    case SCHEMA_RECORD:
        return apply_record(schema, node, name, error);
    case SCHEMA_NONE_OR:
        return apply_none_or(schema, node, name, error);
    case SCHEMA_ANY:
        break;
    }
    return node;
}

static bool is_unchanged(const struct node *node, const struct node *applied)
{
    if (applied->kind != node->kind || applied->is_none ||
        applied->pairs.values.count != node->pairs.values.count)
        return false;
    LIST_EACH (const struct node, item, &applied->items)
        if (item != list_at(&node->items, item_at))
            return false;
    LIST_EACH (const struct pair, pair, &applied->pairs.values)
        if (memcmp(pair, list_at(&node->pairs.values, pair_at), sizeof *pair) != 0)
            return false;
    return true;
}

/* Most nodes fit as they are. A copy of each would be a quarter of a policy's memory. */
const struct node *schema_apply(const struct schema *schema, const struct node *node,
                                const char *name, struct error *error)
{
    if (schema->or_map && node->kind == NODE_MAP)
        schema = schema->or_map;
    struct arena_mark mark = arena_mark();
    const struct node *applied = apply_type(schema, node, name, error);
    if (applied && is_unchanged(node, applied)) {
        arena_rewind(mark);
        applied = node;
    }
    return applied && (!schema->check || schema->check(applied, error)) ? applied : NULL;
}

bool schema_accepts(const struct schema *schema, const char *text)
{
    return schema_apply(schema, node_new_text(text, &(struct node){.file = ""}), "",
                        &(struct error){0});
}

static json_t *text_to_json(const struct schema *schema)
{
    if (schema->choices) {
        struct list choices = list_of(schema->choices);
        return json_pack("{so}", "enum", texts_to_json(&choices));
    }
    json_t *json = json_pack("{s[sss]}", "type", "string", "number", "boolean");
    if (schema->pattern)
        member_set_text(json, "pattern", schema->pattern);
    if (schema->max_length)
        json_object_set_new(json, "maxLength", json_integer((json_int_t)schema->max_length));
    return json;
}

static json_t *record_to_json(const struct schema *schema)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const struct schema_field *field = schema->fields; field->name; field++) {
        json_t *property = json_pack("{ss}", "description", field->help);
        json_t *shape = schema_to_json(field->schema);
        if (field->flags & SCHEMA_MAY_BE_NULL)
            shape = json_pack("{s[o{ss}]}", "anyOf", shape, "type", "null");
        json_object_update(property, shape);
        json_object_set_new(properties, field->name, property);
        if (field->flags & SCHEMA_REQUIRED)
            json_array_append_new(required, json_string(field->name));
    }
    return json_pack("{sssbso*so}", "type", "object", "additionalProperties", false, "required",
                     json_array_size(required) ? required : NULL, "properties", properties);
}

static json_t *list_to_json(const struct schema *schema)
{
    json_t *list = json_pack("{ssso}", "type", "array", "items", schema_to_json(schema->item));
    return schema->or_map ? json_pack("{s[oo]}", "anyOf", list, schema_to_json(schema->or_map))
                          : list;
}

json_t *schema_to_json(const struct schema *schema)
{
    switch (schema->type) {
    case SCHEMA_TEXT:
        return text_to_json(schema);
    case SCHEMA_BOOL:
        return json_pack("{ss}", "type", "boolean");
    case SCHEMA_COUNT:
        return json_pack("{sssi}", "type", "integer", "minimum", 0);
    case SCHEMA_LIST:
        return list_to_json(schema);
    case SCHEMA_MAP:
        return json_pack("{sssoso}", "type", "object", "propertyNames", schema_to_json(schema->key),
                         "additionalProperties", schema_to_json(schema->item));
    case SCHEMA_RECORD:
        return record_to_json(schema);
    case SCHEMA_NONE_OR:
        return json_pack("{s[o{s[s]}]}", "anyOf", schema_to_json(schema->item), "enum", "none");
    case SCHEMA_ANY:
        break;
    }
    return json_object();
}
