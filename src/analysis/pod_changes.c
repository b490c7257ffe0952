#include "analysis/pod_changes.h"

#include "base/text.h"
#include "codec/json.h"
#include "codec/yaml_write.h"

static void add_value(struct pod_changes *changes, char sign, const char *field,
                      const json_t *value)
{
    if (!value)
        return;
    set_add(&changes->fields, field);
    set_add(&changes->lines, text_format("%c %s: %s", sign, field, yaml_line(value)));
}

static void add_items_not_in(struct pod_changes *changes, char sign, const char *field,
                             const json_t *list, const json_t *other)
{
    struct map others = {0};
    JSON_EACH (item, other)
        set_add(&others, json_to_line(item));
    JSON_EACH (item, list) {
        const char *name = member_text(item, "name");
        if (map_get(&others, json_to_line(item)))
            continue;
        json_t *rest = json_copy(item);
        json_object_del(rest, "name");
        add_value(changes, sign, *name ? text_format("%s[%s]", field, name) : field, rest);
    }
}

static void compare(struct pod_changes *changes, const char *field, const json_t *before,
                    const json_t *after);

static void compare_member(struct pod_changes *changes, const char *field, const char *key,
                           const json_t *before, const json_t *after)
{
    if (json_equal(before, after) ||
        (text_is(field, "metadata.annotations") && text_starts(key, "gpugate.io/")))
        return;
    compare(changes,
            strpbrk(key, "./") ? text_format("%s[%s]", field, text_quote(key))
                               : text_format("%s%s%s", field, *field ? "." : "", key),
            before, after);
}

static void compare(struct pod_changes *changes, const char *field, const json_t *before,
                    const json_t *after)
{
    const json_t *either = before ? before : after;
    if (text_is(field, "spec.containers") || text_is(field, "spec.initContainers")) {
        JSON_EACH (container, after)
            compare(changes, text_format("%s[*]", field), json_array_get(before, container_at),
                    container);
    } else if (json_is_object(either)) {
        MEMBER_EACH (key, value, before)
            compare_member(changes, field, key, member(before, key), member(after, key));
        MEMBER_EACH (key, value, after)
            if (!member_exists(before, key))
                compare_member(changes, field, key, NULL, member(after, key));
    } else if (json_is_array(either)) {
        add_items_not_in(changes, '-', field, before, after);
        add_items_not_in(changes, '+', field, after, before);
    } else if (!text_is(field, "spec.serviceAccount")) { /* it repeats serviceAccountName */
        add_value(changes, '-', field, before);
        add_value(changes, '+', field, after);
    }
}

void pod_changes_add(struct pod_changes *changes, const json_t *before, const json_t *after)
{
    compare(changes, "", before, after);
}
