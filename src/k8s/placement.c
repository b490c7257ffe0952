#include "k8s/placement.h"

#include "base/glob.h"
#include "base/text.h"

json_t *pod_node_terms(const struct pod *pod)
{
    const json_t *affinity = member(member(pod->spec, "affinity"), "nodeAffinity");
    return member(member(affinity, "requiredDuringSchedulingIgnoredDuringExecution"),
                  "nodeSelectorTerms");
}

static const json_t *lasting_terms(const struct pod *pod)
{
    return pod->kind->traits & KIND_LOSES_AFFINITY ? NULL : pod_node_terms(pod);
}

static bool all_match(const json_t *values, const char *pattern)
{
    JSON_EACH (value, values)
        if (!glob_match(pattern, json_string_value(value)))
            return false;
    return json_array_size(values) > 0;
}

static bool term_confines(const json_t *term, const char *key, const char *pattern)
{
    JSON_EACH (expression, member(term, "matchExpressions"))
        if (text_is(member_text(expression, "key"), key) &&
            text_is(member_text(expression, "operator"), "In") &&
            all_match(member(expression, "values"), pattern))
            return true;
    return false;
}

bool pod_is_confined_to(const struct pod *pod, const char *key, const char *pattern)
{
    const json_t *selector = pod_node_selector(pod);
    if (member_exists(selector, key) && glob_match(pattern, member_text(selector, key)))
        return true;
    JSON_EACH (term, lasting_terms(pod))
        if (!term_confines(term, key, pattern))
            return false;
    return json_array_size(lasting_terms(pod)) > 0;
}

static const char *key_required_by(const json_t *term, const struct list *keys)
{
    static const char *const requiring[] = {"In", "Exists", "Gt", "Lt", NULL};
    JSON_EACH (expression, member(term, "matchExpressions"))
        if (glob_match_any(keys, member_text(expression, "key")) &&
            text_among(member_text(expression, "operator"), requiring))
            return member_text(expression, "key");
    return NULL;
}

const char *pod_confining_key(const struct pod *pod, const struct list *keys)
{
    MEMBER_EACH (key, value, pod_node_selector(pod))
        if (glob_match_any(keys, key))
            return key;
    const char *key = NULL;
    JSON_EACH (term, lasting_terms(pod)) {
        key = key_required_by(term, keys);
        if (!key)
            break;
    }
    return key;
}
