#include "engine/record.h"

#include "base/arena.h"
#include "k8s/quantity.h"

#define REPLACED " default"
#define PLAIN_MAX 253 /* the longest name of an object */

static const struct recorded_field metadata_fields[] = {{"labels"}, {"annotations"}, {0}};

static const struct recorded_field spec_fields[] = {
    {"tolerations"},
    {"serviceAccountName", DEFAULT_ACCOUNT, {"serviceAccount"}},
    {"automountServiceAccountToken"},
    {"imagePullSecrets"},
    {"volumes"},
    {"nodeSelector"},
    {"affinity"},
    {"activeDeadlineSeconds"},
    {"runtimeClassName", NULL, {"overhead"}},
    {"schedulerName", "default-scheduler"},
    {"priorityClassName", NULL, {"priority", "preemptionPolicy"}},
    {0},
};

static const struct recorded_field container_fields[] = {
    {"env"}, {"volumeMounts"}, {"securityContext"}, {0}};

void record_read(const json_t *object, struct map *lines)
{
    const json_t *annotations = member(member(object, "metadata"), "annotations");
    struct list found = text_split(member_text(annotations, ANNOTATION_ADDED), '\n');
    LIST_EACH (const char, line, &found)
        set_add(lines, line);
}

static bool is_plain(const char *text)
{
    size_t length = 0;
    while (length <= PLAIN_MAX && text[length] > ' ' && text[length] <= '~')
        length++;
    return length <= PLAIN_MAX && !text[length];
}

bool record_can_name(const struct pod *pod)
{
    POD_EACH_CONTAINER (container, pod)
        if (!is_plain(container->name) || strchr(container->name, '/'))
            return false;
    return pod->containers.count < 2 ||
           pod_containers_by_name(pod).values.count == pod->containers.count;
}

/* FNV-1a. It need only tell an addition from what was made of it. */
static uint32_t hash_text(uint32_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 16777619U;
    return (hash ^ 0xffU) * 16777619U;
}

/* The API server drops empty members, fills in two, and respells a size. */
static uint32_t digest(uint32_t hash, const json_t *json)
{
    if (json_is_string(json))
        return hash_text(hash, json_string_value(json));
    if (json_is_integer(json) || json_is_true(json))
        return hash_text(hash, json_to_line(json));
    JSON_EACH (item, json)
        hash = digest(hash, item);
    uint32_t sum = hash;
    MEMBER_EACH (key, value, json) {
        bool is_empty = json_is_null(value) || json_is_false(value) ||
                        (json_is_string(value) && !json_string_length(value));
        if (!is_empty && !text_is(key, "apiVersion") && !text_is(key, "divisor"))
            sum += digest(hash_text(hash, key),
                          text_is(key, "sizeLimit") ? json_integer(quantity_value(value)) : value);
    }
    return sum;
}

static void add_value(struct buffer *line, const json_t *value)
{
    if (json_is_boolean(value) || json_is_integer(value)) {
        buffer_add(line, json_to_line(value));
        return;
    }
    const char *name = json_is_string(value)   ? json_string_value(value)
                       : member(value, "name") ? member_text(value, "name")
                                               : member_text(value, "key");
    bool is_shown = *name && is_plain(name);
    if (is_shown)
        buffer_add(line, name);
    if (is_shown && json_is_string(value))
        return;
    char text[] = "#00000000";
    uint32_t hash = digest(2166136261U, value);
    for (size_t i = sizeof text - 2; hash; i--, hash >>= 4)
        text[i] = "0123456789abcdef"[hash & 0xfU];
    buffer_add(line, text);
}

static void add_path(struct buffer *line, const struct place *place)
{
    if (!place->parent)
        return;
    add_path(line, place->parent);
    buffer_add(line, "/");
    buffer_add(line, place->key ? place->key : place->name ? place->name : "*");
}

const char *record_path(const struct place *place)
{
    struct buffer path = {0};
    add_path(&path, place);
    return buffer_text(&path);
}

static struct buffer line_of(const struct place *place, const json_t *value)
{
    struct buffer line = {0};
    buffer_grow(&line, 100);
    add_path(&line, place->key ? place : place->parent);
    buffer_add(&line, " ");
    add_value(&line, value);
    return line;
}

const char *record_line(const struct place *place, const json_t *value)
{
    return line_of(place, value).bytes;
}

/* Moves `*place` up to the member of the metadata, the spec or a container in which it lies. */
static const struct recorded_field *field_above(const struct edit *edit, const struct place **place)
{
    for (const struct place *parent; (parent = (*place)->parent); *place = parent) {
        const struct recorded_field *field = parent->name               ? container_fields
                                             : parent == edit->spec     ? spec_fields
                                             : parent == edit->metadata ? metadata_fields
                                                                        : NULL;
        if (!field)
            continue;
        for (; field->key; field++)
            if (text_is((*place)->key, field->key) || text_among((*place)->key, field->derived))
                return field;
        break;
    }
    return NULL;
}

const struct place *record_field_place(const struct edit *edit, const struct place *place)
{
    const struct recorded_field *field = field_above(edit, &place);
    return field ? place_member(place->parent, field->key) : NULL;
}

const char *record_line_for(const struct edit *edit, const struct change *change)
{
    const struct place *top = change->place;
    const struct recorded_field *field =
        change->value && !change->makes_room ? field_above(edit, &top) : NULL;
    if (!field || !text_is(top->key, field->key))
        return NULL;
    struct buffer line = line_of(change->place, change->value);
    if (field->default_value && json_string_length(change->before))
        buffer_add(&line, REPLACED);
    return line.bytes;
}

struct list record_lines(const struct edit *edit)
{
    struct list lines = {0};
    for (size_t i = edit->first_addition; i < edit->patch->changes.count; i++) {
        const char *line = record_line_for(edit, list_at(&edit->patch->changes, i));
        /* Each term of a node affinity gets the same. */
        if (line && !(lines.count && text_is(line, list_at(&lines, lines.count - 1))))
            list_add(&lines, line);
    }
    return lines;
}

struct search {
    const struct map *lines;
    struct standing next; /* its field is set */
    struct list found;
};

/* The set's own copy of the line that names `value` there, or NULL. */
static const char *look_up(struct search *search, const struct place *place, const json_t *value)
{
    struct arena_mark mark = arena_mark();
    struct buffer line = line_of(place, value);
    const char *known = map_get(search->lines, line.bytes);
    search->next.replaced_default = false;
    if (search->next.field->default_value) {
        buffer_add(&line, REPLACED);
        search->next.replaced_default = map_get(search->lines, line.bytes) != NULL;
        known = search->next.replaced_default ? map_get(search->lines, line.bytes) : known;
    }
    arena_rewind(mark);
    return known;
}

static struct standing *standing_new(const struct search *search, const struct place *place,
                                     json_t *value, const char *line)
{
    struct standing *standing = ARENA_NEW(struct standing);
    *standing = search->next;
    standing->place = place;
    standing->value = value;
    standing->line = line;
    return standing;
}

/* Of equal items, ours is the last. */
static void search_items(struct search *search, const struct place *list, json_t *items)
{
    struct map seen = {0};
    search->next.list = items;
    for (size_t i = json_array_size(items); i-- > 0;) {
        json_t *item = json_whole(json_array_get(items, i));
        const char *line = look_up(search, &(struct place){list}, item);
        if (line && !map_get(&seen, line))
            map_put(&seen, line, standing_new(search, place_item(list, i), item, line));
    }
    for (size_t i = seen.values.count; i-- > 0;)
        list_add(&search->found, list_at(&seen.values, i));
}

static void search_at(struct search *search, const struct place *place, json_t *json)
{
    if (json_is_object(json)) {
        MEMBER_EACH (key, value, json)
            search_at(search, place_member(place, text_copy(key, strlen(key))), value);
    } else if (json_is_array(json) && place->key && text_is(place->key, "nodeSelectorTerms")) {
        JSON_EACH (term, json)
            search_at(search, place_item(place, term_at), term);
    } else if (json_is_array(json)) {
        search_items(search, place, json);
    } else if (!json_is_null(json)) {
        const char *line = look_up(search, place, json);
        if (line)
            list_add(&search->found, standing_new(search, place, json, line));
    }
}

static void search_fields(struct search *search, const struct recorded_field *fields,
                          const struct place *place, const json_t *json)
{
    for (const struct recorded_field *field = fields; field->key; field++) {
        if (!member(json, field->key))
            continue;
        search->next.field = field;
        search->next.field_place = place_member(place, field->key);
        search_at(search, search->next.field_place, member(json, field->key));
    }
}

struct list record_find(const struct edit *edit, const struct pod *pod, const struct map *lines)
{
    struct search search = {lines};
    if (lines->values.count == 0 || !record_can_name(edit->pod))
        return search.found;
    search_fields(&search, metadata_fields, edit->metadata, member(pod->json, "metadata"));
    search_fields(&search, spec_fields, edit->spec, pod->spec);
    struct map by_name = pod_containers_by_name(pod);
    POD_EACH_CONTAINER (container, edit->pod) {
        const struct container *same = map_get(&by_name, container->name);
        if (same)
            search_fields(&search, container_fields, edit_container(edit, container, "")->parent,
                          same->json);
    }
    return search.found;
}
