#include "engine/afresh.h"

#include "base/arena.h"

/* A field that something was taken off. */
struct field_state {
    const struct place *place;
    json_t *before; /* a map: the field and those that are derived from it */
    size_t taken;
    size_t changed; /* since then */
    bool is_as_before;
};

static const struct recorded_field annotations_field = {"annotations"};

static struct field_state *remember(struct afresh *afresh, const struct recorded_field *field,
                                    const struct place *place)
{
    const char *path = record_path(place);
    struct field_state *state = map_get(&afresh->fields, path);
    if (state)
        return state;
    state = ARENA_NEW(struct field_state);
    *state = (struct field_state){place, json_object()};
    const json_t *holder = place_find(place->parent);
    json_object_set(state->before, field->key, json_deep_copy(member(holder, field->key)));
    for (const char *const *key = field->derived; *key; key++)
        json_object_set(state->before, *key,
                        member(holder, *key) ? member(holder, *key) : json_null());
    map_put(&afresh->fields, path, state);
    return state;
}

/* With each list and map that it leaves empty: an empty term of an affinity would match no node. */
static void take_out(struct patch *patch, const struct place *place, const struct place *top)
{
    patch_remove_at(patch, place);
    const json_t *holder = place == top ? NULL : place_find(place->parent);
    if (holder && json_object_size(holder) + json_array_size(holder) == 0)
        take_out(patch, place->parent, top);
}

static void take_off(struct patch *patch, const struct standing *standing)
{
    const struct recorded_field *field = standing->field;
    const struct place *holder = standing->field_place->parent;
    if (standing->replaced_default)
        patch_set_text(patch, holder, field->key, field->default_value);
    else
        take_out(patch, standing->place, standing->field_place);
    for (const char *const *key = field->derived; *key; key++)
        if (!standing->replaced_default)
            patch_remove(patch, holder, *key);
        else if (member(place_find(holder), *key))
            patch_set_text(patch, holder, *key, field->default_value);
}

static void take_off_annotation(struct edit *edit, struct afresh *afresh, const char *key)
{
    if (!member_exists(pod_annotations(edit->pod), key))
        return;
    const struct place *annotations = place_member(edit->metadata, "annotations");
    remember(afresh, &annotations_field, annotations);
    take_out(edit->patch, place_member(annotations, key), annotations);
}

/* A container that came later may mount a volume of ours. Our own mounts are off by now. */
static bool is_still_mounted(const struct pod *pod, const struct standing *standing,
                             struct map *mounted)
{
    if (!text_is(standing->field->key, "volumes"))
        return false;
    if (set_add(mounted, ""))
        POD_EACH_CONTAINER (container, pod) {
            JSON_EACH (mount, member(container->json, "volumeMounts"))
                set_add(mounted, member_text(mount, "name"));
            JSON_EACH (device, member(container->json, "volumeDevices"))
                set_add(mounted, member_text(device, "name"));
        }
    return map_get(mounted, member_text(standing->value, "name"));
}

struct afresh afresh_begin(struct edit *edit, const struct map *lines)
{
    struct afresh afresh = {.record = member_text(pod_annotations(edit->pod), ANNOTATION_ADDED)};
    struct list found = record_find(edit, edit->pod, lines);
    struct map mounted = {0};
    edit->patch->cause = CAUSE_GPUGATE;
    for (size_t i = found.count; i-- > 0;) {
        const struct standing *standing = list_at(&found, i);
        if (is_still_mounted(edit->pod, standing, &mounted))
            continue;
        remember(&afresh, standing->field, standing->field_place)->taken++;
        set_add(&afresh.stood, standing->line);
        take_off(edit->patch, standing);
    }
    take_off_annotation(edit, &afresh, ANNOTATION_ADDED);
    take_off_annotation(edit, &afresh, ANNOTATION_SKIPPED);
    /* Without a record, what those profiles added stays. */
    if (*afresh.record)
        take_off_annotation(edit, &afresh, ANNOTATION_PROFILES);
    edit->first_addition = edit->patch->changes.count;
    return afresh;
}

static struct field_state *state_of(const struct edit *edit, const struct afresh *afresh,
                                    const struct change *change)
{
    const struct place *place = record_field_place(edit, change->place);
    return place ? map_get(&afresh->fields, record_path(place)) : NULL;
}

/* Another webhook may have reordered a list, and the API server respelt a value. Neither is undone
 * while the same things are added. */
static void compare(const struct edit *edit, struct field_state *state, bool is_same_record)
{
    json_t *holder = place_find(state->place->parent);
    state->is_as_before =
        json_equal(member(state->before, state->place->key), member(holder, state->place->key)) ||
        (is_same_record && state->changed == state->taken &&
         state->place->parent != edit->metadata);
    if (state->is_as_before)
        MEMBER_EACH (key, value, state->before)
            if (!json_is_null(value))
                json_object_set(holder, key, value);
}

void afresh_end(struct edit *edit, const struct afresh *afresh)
{
    if (afresh->fields.values.count == 0)
        return;
    struct list *changes = &edit->patch->changes;
    for (size_t i = edit->first_addition; i < changes->count; i++) {
        struct change *change = list_at(changes, i);
        struct field_state *state = change->makes_room ? NULL : state_of(edit, afresh, change);
        const char *line = state ? record_line_for(edit, change) : NULL;
        if (state)
            state->changed++;
        if (line && map_get(&afresh->stood, line))
            change->cause = CAUSE_GPUGATE;
    }
    bool is_same_record =
        text_is(afresh->record, member_text(pod_annotations(edit->pod), ANNOTATION_ADDED));
    LIST_EACH (struct field_state, state, &afresh->fields.values)
        compare(edit, state, *afresh->record && is_same_record);
    struct list kept = {0};
    LIST_EACH (const struct change, change, changes) {
        const struct field_state *state = state_of(edit, afresh, change);
        if (!state || !state->is_as_before)
            list_add(&kept, change);
    }
    *changes = kept;
}
