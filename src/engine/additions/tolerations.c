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

static struct map *tolerations_by_key(struct edit *edit)
{
    const json_t *own = member(edit->pod->spec, "tolerations");
    if (!edit->tolerations.built)
        JSON_EACH (toleration, own)
            list_add(map_list(&edit->tolerations.map, member_text(toleration, "key")), toleration);
    edit->tolerations.built = true;
    return &edit->tolerations.map;
}

void add_tolerations(struct edit *edit, const struct profile *profile)
{
    JSON_EACH (wanted, profile->tolerations) {
        struct map *by_key = tolerations_by_key(edit);
        struct list *same_key = map_list(by_key, member_text(wanted, "key"));
        if (any_covers(same_key, wanted) || any_covers(map_get(by_key, ""), wanted))
            continue;
        list_add(same_key, wanted);
        patch_append(edit->patch, patch_list(edit->patch, edit->spec, "tolerations"), wanted);
    }
}
