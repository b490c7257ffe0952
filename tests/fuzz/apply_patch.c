#include "apply_patch.h"

#include <stdlib.h>
#include <string.h>

#include "target.h"

/* Takes one token from the front of a JSON Pointer. */
static const char *next_token(const char **pointer)
{
    struct buffer token = {0};
    const char *at = *pointer;
    REQUIRE(*at == '/', "a pointer does not start with a slash: %s", at);
    for (at++; *at && *at != '/'; at++) {
        if (*at == '~')
            buffer_add(&token, *++at == '0' ? "~" : "/");
        else
            buffer_append(&token, at, 1);
    }
    *pointer = at;
    return buffer_text(&token);
}

static size_t index_of(const json_t *list, const char *token)
{
    return text_is(token, "-") ? json_array_size(list) : strtoul(token, NULL, 10);
}

static bool is_lone_default_secret(const json_t *secrets)
{
    return json_array_size(secrets) == 1 &&
           text_starts(member_text(json_array_get(secrets, 0), "name"), "default-dockercfg-");
}

static bool is_own_annotation(const char *key)
{
    return text_is(key, RECORD) || text_is(key, "gpugate.io/profiles") ||
           text_is(key, "gpugate.io/skipped");
}

static bool may_remove(const json_t *map, const char *key, const struct policy *policy)
{
    static const char *const stamps[] = {"allowPrivilegeEscalation", "runAsUser", "runAsNonRoot",
                                         NULL};
    if (text_is(key, "imagePullSecrets"))
        return is_lone_default_secret(member(map, key)) &&
               !text_is(member_text(map, "serviceAccountName"), DEFAULT_ACCOUNT);
    if (is_own_annotation(key) ||
        (text_is(key, "annotations") && !json_object_size(member(map, key))))
        return true;
    if (text_is(key, "priority") || text_is(key, "preemptionPolicy"))
        return *member_text(map, "priorityClassName");
    const char *renamed = map_get(&policy->renames, key);
    return renamed ? member(map, renamed) != NULL
                   : text_among(key, stamps) && member_true(map, "privileged");
}

static bool may_replace(const json_t *map, const char *key)
{
    if (text_is(key, "serviceAccountName") || text_is(key, "serviceAccount"))
        return !*member_text(map, key) || text_is(member_text(map, key), DEFAULT_ACCOUNT) ||
               (text_is(key, "serviceAccount") && *member_text(map, "serviceAccountName"));
    if (text_is(key, "schedulerName"))
        return !*member_text(map, key) || text_is(member_text(map, key), "default-scheduler");
    if (text_is(key, "priorityClassName"))
        return !*member_text(map, key);
    return is_own_annotation(key);
}

static bool apply(json_t *parent, const json_t *operation, const struct policy *policy,
                  bool only_adds)
{
    const char *pointer = member_text(operation, "path");
    const char *key = next_token(&pointer);
    for (; *pointer; key = next_token(&pointer))
        parent = json_is_array(parent) ? json_array_get(parent, index_of(parent, key))
                                       : json_object_get(parent, key);

    json_t *value = json_deep_copy(json_object_get(operation, "value"));
    bool removes = text_is(member_text(operation, "op"), "remove");
    if (removes && json_is_array(parent))
        return !only_adds && json_array_remove(parent, index_of(parent, key)) == 0;
    if (removes)
        return (!only_adds || may_remove(parent, key, policy)) && json_object_del(parent, key) == 0;
    if (!text_is(member_text(operation, "op"), "add"))
        return false;
    if (json_is_array(parent))
        return json_array_insert(parent, index_of(parent, key), value) == 0;
    return (!only_adds || !member(parent, key) || may_replace(parent, key)) &&
           json_object_set(parent, key, value) == 0;
}

void apply_patch(json_t *object, const json_t *operations, const struct policy *policy,
                 bool only_adds)
{
    JSON_EACH (operation, operations)
        REQUIRE(apply(object, operation, policy, only_adds),
                "this does not apply, or does not only add: %s", json_to_line(operation));
}
