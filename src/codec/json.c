#include "codec/json.h"

#include <stdint.h>
#include <string.h>

#include "base/arena.h"

json_t *member(const json_t *object, const char *key)
{
    json_t *value = json_resolve(json_object_get(object, key));
    return json_is_null(value) ? NULL : value;
}

bool member_exists(const json_t *object, const char *key)
{
    return json_object_get(object, key) != NULL;
}

json_t *member_after(json_t *object, const char **key)
{
    void *at = *key ? json_object_iter_next(object, json_object_key_to_iter(*key))
                    : json_object_iter(object);
    *key = json_object_iter_key(at);
    return json_resolve(json_object_iter_value(at));
}

json_t *json_whole(const json_t *json)
{
    MEMBER_EACH (key, value, json)
        if (json_whole(value) != json_object_iter_value(json_object_key_to_iter(key)))
            json_object_iter_set((json_t *)json, json_object_key_to_iter(key), value);
    JSON_EACH (item, json)
        json_whole(item);
    return (json_t *)json;
}

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(member(object, key));
    return text ? text : "";
}

bool member_true(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

/* jansson leaves this count alone. It marks its own true, false and null with it. */
json_t *json_share(json_t *json)
{
    const char *key;
    json_t *child;
    json_object_foreach (json, key, child)
        json_share(child);
    JSON_EACH (item, json)
        json_share(item);
    if (json && json->refcount != SIZE_MAX)
        json->refcount = SIZE_MAX;
    return json;
}

bool json_same(const json_t *a, const json_t *b)
{
    if (!a || !b || json_spelt_alike(a, b))
        return a && b;
    a = json_resolve(a);
    b = json_resolve(b);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)a, key, value)
        if (!json_same(value, json_object_get(b, key)))
            return false;
    JSON_EACH (item, a)
        if (!json_same(item, json_array_get(b, item_at)))
            return false;
    if (json_is_object(a))
        return json_is_object(b) && json_object_size(a) == json_object_size(b);
    return json_is_array(a) ? json_is_array(b) && json_array_size(a) == json_array_size(b)
                            : json_equal(a, b);
}

bool json_holds(const json_t *list, const json_t *value)
{
    JSON_EACH (item, list)
        if (json_same(value, item))
            return true;
    return false;
}

bool json_holds_text(const json_t *list, const char *text)
{
    JSON_EACH (item, list)
        if (json_is_string(item) && strcmp(json_string_value(item), text) == 0)
            return true;
    return false;
}

const char *json_pointer_to(const char *parent, const char *key)
{
    char *pointer = arena_alloc(strlen(parent) + 2 * strlen(key) + 2);
    char *out = stpcpy(pointer, parent);
    *out++ = '/';
    for (; *key; key++) {
        if (*key == '~' || *key == '/')
            out = stpcpy(out, *key == '~' ? "~0" : "~1");
        else
            *out++ = *key;
    }
    return pointer;
}
