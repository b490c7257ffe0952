#include "k8s/trail.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"

/* Every path below a key repeats it. */
#define KEY_MAX 253

const char *trail_prefix(const struct trail *trail)
{
    return *trail->path ? text_format("%s.", trail->path) : "";
}

static void arrive(struct trail trail, const char *fault, struct list *found)
{
    struct trail *kept = ARENA_NEW(struct trail);
    *kept = trail;
    kept->fault = fault;
    list_add(found, kept);
}

static void follow(struct trail at, const char *path, bool wants_text, struct list *found);

static void enter_member(const struct trail *at, const char *key, json_t *value, const char *rest,
                         bool wants_text, struct list *found)
{
    if (!value || json_is_null(value))
        return;
    if (strnlen(key, KEY_MAX + 1) > KEY_MAX) {
        arrive(*at, "a map with shorter keys", found);
        return;
    }
    const char *path = text_format("%s%s", trail_prefix(at), text_escape(key, KEY_MAX));
    follow((struct trail){value, at->json, key, path, json_pointer_to(at->pointer, key)}, rest,
           wants_text, found);
}

static void enter_item(const struct trail *at, size_t index, const char *rest, bool wants_text,
                       struct list *found)
{
    json_t *item = json_array_get(at->json, index);
    if (item)
        follow((struct trail){item, at->json, at->key, text_format("%s[%zu]", at->path, index),
                              text_format("%s/%zu", at->pointer, index)},
               rest, wants_text, found);
}

static void follow(struct trail at, const char *path, bool wants_text, struct list *found)
{
    if (!*path) {
        bool fits = wants_text ? json_is_string(at.json) : json_is_object(at.json);
        arrive(at, fits ? NULL : wants_text ? "text" : "a map", found);
        return;
    }
    size_t length = strcspn(path, ".");
    const char *step = text_copy(path, length);
    const char *rest = path + length + (path[length] == '.');
    bool each = text_is(step, "*");
    if (json_is_array(at.json) && each) {
        JSON_EACH (item, at.json)
            enter_item(&at, item_at, rest, wants_text, found);
    } else if (json_is_array(at.json) && length == strspn(step, "0123456789")) {
        enter_item(&at, strtoul(step, NULL, 10), rest, wants_text, found);
    } else if (!json_is_object(at.json)) {
        arrive(at, each ? "a list or a map" : "a map", found);
    } else if (each) {
        MEMBER_EACH (key, value, at.json)
            enter_member(&at, key, value, rest, wants_text, found);
    } else {
        struct list keys = text_split(step, '|');
        LIST_EACH (const char, key, &keys)
            enter_member(&at, key, member(at.json, key), rest, wants_text, found);
    }
}

void trail_follow(const struct trail *from, const char *path, bool wants_text, struct list *found)
{
    follow(*from, path, wants_text, found);
}
