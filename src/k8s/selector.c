#include "k8s/selector.h"

#include "base/text.h"

const char *namespace_label(const char *name, const json_t *labels, const char *key)
{
    if (name && text_is(key, NAME_LABEL))
        return name;
    const json_t *value = member(labels, key);
    return value ? json_string_value(value) : member_exists(labels, key) ? "" : NULL;
}

static bool holds(const json_t *expression, const char *label)
{
    const char *comparison = member_text(expression, "operator");
    bool found = label && !json_array_size(member(expression, "values"));
    JSON_EACH (value, member(expression, "values"))
        found |= label && text_is(label, json_string_value(value));
    return found == (text_is(comparison, "In") || text_is(comparison, "Exists"));
}

const char *selector_mismatch(const json_t *selector, const char *name, const json_t *labels)
{
    MEMBER_EACH (key, value, member(selector, "matchLabels")) {
        const char *label = namespace_label(name, labels, key);
        if (!label || !text_is(label, json_string_value(value)))
            return key;
    }
    JSON_EACH (expression, member(selector, "matchExpressions"))
        if (!holds(expression, namespace_label(name, labels, member_text(expression, "key"))))
            return member_text(expression, "key");
    return NULL;
}

struct list selector_keys(const json_t *selector)
{
    struct map keys = {0};
    MEMBER_EACH (key, value, member(selector, "matchLabels"))
        set_add(&keys, key);
    JSON_EACH (expression, member(selector, "matchExpressions"))
        set_add(&keys, member_text(expression, "key"));
    return keys.values;
}

const char *selector_describe(const json_t *selector)
{
    struct list parts = {0};
    MEMBER_EACH (key, value, member(selector, "matchLabels"))
        list_add(&parts, text_format("%s=%s", key, json_string_value(value)));
    JSON_EACH (expression, member(selector, "matchExpressions")) {
        const char *key = member_text(expression, "key");
        const char *comparison = member_text(expression, "operator");
        struct list values = {0};
        JSON_EACH (value, member(expression, "values"))
            list_add(&values, json_string_value(value));
        list_add(&parts,
                 values.count
                     ? text_format("%s %s (%s)", key, text_is(comparison, "In") ? "in" : "notin",
                                   text_join(&values, ","))
                     : text_format("%s%s", text_is(comparison, "Exists") ? "" : "!", key));
    }
    return text_join(&parts, ",");
}
