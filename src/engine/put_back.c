#include "engine/put_back.h"

#include "base/arena.h"
#include "engine/rename.h"

/* An update may change a toleration's seconds. */
static const char *identify(const struct place *place, json_t *item)
{
    if (member(item, "tolerationSeconds")) {
        item = json_deep_copy(item);
        json_object_del(item, "tolerationSeconds");
    }
    return record_line(place, item);
}

/* A term of an affinity can be made only at the end of its list. */
static bool can_reach(const struct place *place)
{
    return !place->parent ||
           (can_reach(place->parent) &&
            (place->key || place->index <= json_array_size(place_find(place->parent))));
}

/* For one list: how many of each item the old pod has, less those of the new. */
struct shortfall {
    const struct place *list;
    struct map counts;
};

static long *count_of(struct shortfall *shortfall, const struct place *place, json_t *item)
{
    const char *identity = identify(place, item);
    if (!map_get(&shortfall->counts, identity))
        map_put(&shortfall->counts, identity, ARENA_NEW(long));
    return map_get(&shortfall->counts, identity);
}

static void put_back_item(struct patch *patch, const struct standing *lost,
                          struct shortfall *shortfall)
{
    const struct place *list = lost->place->parent;
    const json_t *items = place_find(list);
    if (shortfall->list != list) {
        *shortfall = (struct shortfall){list};
        JSON_EACH (item, lost->list)
            ++*count_of(shortfall, lost->place, item);
        JSON_EACH (item, items)
            --*count_of(shortfall, lost->place, item);
    }
    if (*count_of(shortfall, lost->place, lost->value) <= 0)
        return;
    if (lost->place->index < json_array_size(items))
        patch_insert(patch, list, lost->place->index, lost->value);
    else
        patch_append(patch, list, lost->value);
}

static void put_back_member(struct patch *patch, const struct standing *lost)
{
    const struct recorded_field *field = lost->field;
    const json_t *now = place_find(lost->place);
    if (now && !(field->default_value && json_equal(now, json_string(field->default_value))))
        return;
    patch_set(patch, lost->place->parent, lost->place->key, lost->value);
    for (const char *const *key = field->derived; *key && field->default_value; key++)
        patch_set(patch, lost->place->parent, *key, lost->value);
}

/* What a forged record names may lie where the new pod holds another type. */
static bool fits(const struct place *place)
{
    const json_t *holder = place->parent ? place_find(place->parent) : NULL;
    return !place->parent ||
           (fits(place->parent) &&
            (!holder || (place->key ? json_is_object(holder) : json_is_array(holder))));
}

/* The API server adds a runtime class's tolerations and node selector to a new pod. No record names
 * them, and no update may drop either. */
static void put_back_scheduling(struct edit *edit, const struct pod *old)
{
    const struct place *list = place_member(edit->spec, "tolerations");
    const json_t *items = member(old->spec, "tolerations");
    struct shortfall shortfall = {0};
    JSON_EACH (item, items)
        put_back_item(edit->patch,
                      &(struct standing){place_item(list, item_at), json_whole(item), items},
                      &shortfall);
    patch_fill(edit->patch, place_member(edit->spec, "nodeSelector"),
               json_whole(member(old->spec, "nodeSelector")));
}

void put_back_additions(struct edit *edit, const struct pod *old, const struct map *lines)
{
    struct list found = record_find(edit, old, lines);
    struct shortfall shortfall = {0};
    edit->patch->cause = CAUSE_GPUGATE;
    LIST_EACH (const struct standing, lost, &found) {
        /* A running pod's labels and annotations are its owner's to remove. */
        if (lost->field_place->parent == edit->metadata || !fits(lost->place) ||
            !can_reach(lost->place->parent))
            continue;
        if (lost->place->key)
            put_back_member(edit->patch, lost);
        else
            put_back_item(edit->patch, lost, &shortfall);
    }
    LIST_EACH (const struct standing, lost, &found)
        if (text_is(lost->field->key, "runtimeClassName") && !*old->path) {
            put_back_scheduling(edit, old);
            break;
        }
}

void put_back_removals(struct edit *edit, const struct pod *old)
{
    struct map before = pod_containers_by_name(old);
    POD_EACH_CONTAINER (container, edit->pod) {
        const struct container *was = map_get(&before, container->name);
        if (!was)
            continue;
        rename_as_before(edit, container, was);
        edit->patch->cause = CAUSE_GPUGATE;
        if (container_is_privileged(container) && container_is_privileged(was) &&
            !member(pod_security_context(old, was), "allowPrivilegeEscalation") &&
            json_is_false(
                member(pod_security_context(edit->pod, container), "allowPrivilegeEscalation")))
            patch_remove(edit->patch, edit_container(edit, container, "securityContext"),
                         "allowPrivilegeEscalation");
    }
}
