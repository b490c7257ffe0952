#include "engine/edit.h"

static bool tolerates_any_value(const json_t *toleration)
{
    return text_is(member_text(toleration, "operator"), "Exists");
}

/* Whether `own` tolerates all that `wanted` does, for as long. Their keys are compatible. */
static bool covers(const json_t *own, const json_t *wanted)
{
    const char *effect = member_text(own, "effect");
    const char *comparison = member_text(own, "operator");
    const json_t *seconds = member(own, "tolerationSeconds");
    const json_t *wanted_seconds = member(wanted, "tolerationSeconds");
    if (*effect && !text_is(effect, member_text(wanted, "effect")))
        return false;
    if (seconds &&
        (!wanted_seconds || json_integer_value(seconds) < json_integer_value(wanted_seconds)))
        return false;
    if (tolerates_any_value(own))
        return true;
    return *member_text(own, "key") && (!*comparison || text_is(comparison, "Equal")) &&
           !tolerates_any_value(wanted) &&
           text_is(member_text(own, "value"), member_text(wanted, "value"));
}

static bool any_covers(const struct list *tolerations, const json_t *wanted)
{
    if (tolerations)
        LIST_EACH (const json_t, own, tolerations)
            if (covers(own, wanted))
                return true;
    return false;
}

static void apply(struct edit *edit, const struct match *match, json_t *tolerations)
{
    (void)match;
    struct map *by_key = NULL;
    if (edit_index(edit, NULL, "tolerations", &by_key))
        JSON_EACH (own, member(edit->pod->spec, "tolerations"))
            list_add(map_list(by_key, member_text(own, "key")), own);
    JSON_EACH (wanted, tolerations) {
        struct list *same_key = map_list(by_key, member_text(wanted, "key"));
        if (any_covers(same_key, wanted) || any_covers(map_get(by_key, ""), wanted))
            continue;
        patch_append(edit->patch, place_member(edit->spec, "tolerations"), wanted);
        list_add(same_key, wanted);
    }
}

const struct addition addition_tolerations = {apply};
