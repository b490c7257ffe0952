#include "k8s/workload.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "codec/yaml_read.h"
#include "k8s/fields.h"
#include "k8s/part.h"

/* libyaml is quadratic in some text, and aliases multiply. So one text has a limit in bytes, and an
 * object's texts share an allowance of bytes and of nodes. */
#define TEXT_MAX (64 * KIB)
#define TEXT_ALLOWANCE (256 * KIB)

struct walk {
    const struct kind *kind;
    const json_t *object;
    const struct list *added;
    struct list *templates;
    struct map *seen; /* by pointer, since two paths may lead to one place */
    size_t *text_spent;
    bool in_text; /* inside YAML text, where an operator fills in parameters */
};

const char *object_group(const json_t *object)
{
    const char *version = member_text(object, "apiVersion");
    const char *slash = strchr(version, '/');
    return slash ? text_copy(version, (size_t)(slash - version)) : "";
}

static void add_unseen(const struct walk *walk, const char *path, const char *why)
{
    struct template *template = ARENA_NEW(struct template);
    template->path = path;
    template->unseen = text_format("%s is not checked until its pods are made: %s", path, why);
    list_add(walk->templates, template);
}

static void add(const struct walk *walk, const char *path, const struct pod *pod, const char *fault)
{
    if (!pod && walk->in_text) {
        add_unseen(walk, path, fault);
        return;
    }
    struct template *template = ARENA_NEW(struct template);
    *template = (struct template){path, pod, pod ? NULL : text_format("%s", fault)};
    list_add(walk->templates, template);
}

/* Whether the place is met for the first time in this role. */
static bool is_new(const struct walk *walk, const char *role, const char *pointer)
{
    return set_add(walk->seen, text_format("%s%s", role, pointer));
}

/* The sound places that `paths` lead to. Any other is added as a template that cannot be read. */
static struct list find(const struct walk *walk, const struct trail *from, const char *const *paths,
                        bool wants_text)
{
    struct list found = {0};
    struct list sound = {0};
    for (; paths && *paths; paths++)
        trail_follow(from, *paths, wants_text, &found);
    LIST_EACH (const struct trail, trail, &found) {
        if (!trail->fault)
            list_add(&sound, trail);
        else if (is_new(walk, "fault", trail->pointer))
            add(walk, trail->path, NULL, text_format("%s must be %s", trail->path, trail->fault));
    }
    return sound;
}

/* The account that the operator makes for the template at `path`, or NULL. */
static const char *own_account(const struct walk *walk, const struct layout *layout,
                               const struct trail *from, const char *path)
{
    const char *if_true = layout->own_account.if_true;
    const char *if_api = layout->own_account.if_api;
    if (!layout->own_account.template ||
        !text_is(path + strlen(trail_prefix(from)), layout->own_account.template) ||
        (if_true && !member_true(from->json, if_true)) ||
        (if_api && !text_is(member_text(walk->object, "apiVersion"), if_api)))
        return NULL;
    return text_format("%s%s", object_name(walk->object), layout->own_account.suffix);
}

static struct pod *read_template(const struct kind *kind, const struct layout *layout, json_t *json,
                                 struct error *error)
{
    if (kind->traits & KIND_NO_METADATA)
        json = json_pack("{sO*}", "spec", member(json, "spec"));
    if (!layout->may_be_empty)
        return pod_read(kind, json, error);
    return fields_check(pod_fields, json, error) ? pod_view(kind, json) : NULL;
}

/* `account` is that of the enclosing place, or NULL. */
static void add_templates(const struct walk *walk, const struct layout *layout,
                          const struct trail *from, const char *account)
{
    struct list found = find(walk, from, layout->templates, false);
    LIST_EACH (const struct trail, trail, &found) {
        if (!is_new(walk, "spec", text_format("%s/spec", trail->pointer)))
            continue;
        struct error error;
        struct pod *pod = read_template(walk->kind, layout, trail->json, &error);
        if (pod) {
            pod->path = trail->path;
            pod->pointer = trail->pointer;
            pod->metadata_prefix = text_format("%smetadata.", trail_prefix(trail));
            pod->spec_prefix = text_format("%sspec.", trail_prefix(trail));
            pod->given_account = account ? account : own_account(walk, layout, from, trail->path);
            pod->is_part = walk->kind->traits & KIND_COMPLETED;
            pod->is_copy = walk->in_text;
        } else {
            error_prefix(&error, "%s", trail_prefix(trail));
        }
        add(walk, trail->path, pod, error.text);
    }
}

static void walk_object(const struct walk *outer, const struct kind *kind, const struct trail *at);

bool holds_containers(const json_t *json)
{
    MEMBER_EACH (key, value, json)
        if ((text_is(key, "containers") && json_array_size(value)) || holds_containers(value))
            return true;
    JSON_EACH (item, json)
        if (holds_containers(item))
            return true;
    return false;
}

/* For a kind that it does not know, an AppWrapper's `podSets` say where the templates are. */
static void add_object(const struct walk *walk, const struct trail *at)
{
    const char *name = member_text(at->json, "kind");
    const struct kind *kind = kind_find(walk->added, object_group(at->json), name);
    if (kind) {
        if (kind->layout)
            walk_object(walk, kind, at);
        else
            add_unseen(walk, at->path, "a claim is judged only when it is created");
        return;
    }
    size_t before = walk->templates->count;
    JSON_EACH (set, member(at->parent, "podSets")) {
        const char *written = member_text(set, "path");
        if (!text_starts(written, "template.") || strpbrk(written, "*|"))
            continue;
        struct buffer path = {0};
        for (written += strlen("template."); *written; written++)
            buffer_append(&path, *written == '[' ? "." : written, *written != ']');
        const char *paths[] = {buffer_text(&path), NULL};
        add_templates(walk, &(struct layout){.templates = paths}, at, NULL);
    }
    if (walk->templates->count == before && holds_containers(at->json))
        add_unseen(walk, at->path, text_format("gpugate does not know kind %s", text_quote(name)));
}

static void walk_layout(const struct walk *walk, const struct layout *layout,
                        const struct trail *at, const char *account);

/* An amount that is a parameter of the workflow counts as 1, so that the rest can be judged.
 * Returns whether one was of an extended resource, such as a GPU. */
static bool settle_amounts(const json_t *json, bool is_amounts)
{
    bool guessed = false;
    MEMBER_EACH (key, value, json) {
        if (is_amounts && json_is_string(value) && strstr(json_string_value(value), "{{")) {
            member_set_text((json_t *)json, key, "1");
            guessed |= strchr(key, '/') != NULL;
        } else {
            guessed |= settle_amounts(value, text_among(key, resource_sections));
        }
    }
    JSON_EACH (item, json)
        guessed |= settle_amounts(item, false);
    return guessed;
}

/* Returns why the text is not read, or NULL. Text inside such text is not opened. */
static const char *read_text(const struct walk *walk, const json_t *text, struct list *documents)
{
    const char *too_much = "there is too much YAML text to read";
    const char *not_plain = "it is not plain YAML";
    size_t length = json_string_length(text);
    struct error unshown; /* it may quote a value */
    if (length > TEXT_MAX || (*walk->text_spent += length) > TEXT_ALLOWANCE)
        return too_much;
    struct list nodes = {0};
    if (walk->in_text || !yaml_read_all("", json_string_value(text), length, &nodes, &unshown))
        return not_plain;
    LIST_EACH (const struct node, node, &nodes) {
        if ((*walk->text_spent += node->weight) > TEXT_ALLOWANCE)
            return too_much;
        json_t *json = node_to_json(node, &unshown);
        if (!json_is_object(json))
            return not_plain;
        list_add(documents, json);
    }
    return NULL;
}

/* With `layout` NULL, each text holds whole objects. */
static void add_texts(const struct walk *outer, const struct trail *from, const char *const *paths,
                      const struct layout *layout, const char *account)
{
    struct walk walk = *outer;
    walk.in_text = true;
    struct list texts = find(outer, from, paths, true);
    LIST_EACH (const struct trail, text, &texts) {
        struct list documents = {0};
        const char *why = read_text(outer, text->json, &documents);
        LIST_EACH (json_t, json, &documents) {
            struct trail at = {json, NULL, text->key, text->path,
                               text_format("%s/%zu", text->pointer, json_at)};
            if (settle_amounts(json, false))
                add_unseen(&walk, text->path, "an amount in it is a parameter, and is taken as 1");
            if (layout)
                walk_layout(&walk, layout, &at, account);
            else
                add_object(&walk, &at);
        }
        if (why)
            add_unseen(&walk, text->path, why);
    }
}

static void add_part(const struct walk *walk, const struct layout *layout, const struct trail *at,
                     const char *account)
{
    if (layout->is_spec && !is_new(walk, "spec", at->pointer))
        return;
    struct list found = find(walk, at, layout->containers, false);
    struct list containers = {0};
    LIST_EACH (const struct trail, container, &found)
        if (is_new(walk, "container", container->pointer))
            list_add(&containers, container);
    if (!part_has_content(layout, at->json, &containers))
        return;
    struct error error;
    struct pod *pod = part_read(walk->kind, layout, at, &containers, &error);
    if (pod)
        pod->given_account = account;
    add(walk, at->path, pod, error.text);
}

static void walk_layout(const struct walk *walk, const struct layout *layout,
                        const struct trail *at, const char *account)
{
    if (layout->is_spec && *spec_account(at->json))
        account = spec_account(at->json);
    add_templates(walk, layout, at, account);
    struct list objects = find(walk, at, layout->objects, false);
    LIST_EACH (const struct trail, object, &objects)
        add_object(walk, object);
    add_part(walk, layout, at, account);
    add_texts(walk, at, layout->spec_texts, &layout_spec, account);
    add_texts(walk, at, layout->object_texts, NULL, NULL);
    for (size_t i = 0; i < sizeof layout->below / sizeof *layout->below; i++) {
        struct list places = find(walk, at, layout->below[i].paths, false);
        LIST_EACH (const struct trail, place, &places)
            walk_layout(walk, layout->below[i].layout, place, account);
    }
}

/* The first path at which the kind keeps whole templates, or NULL if it has only parts. */
static const char *expected_path(const struct layout *layout)
{
    const struct layout *inner = layout->below[0].layout;
    if (layout->templates && layout->templates[0])
        return layout->templates[0];
    return inner && inner->templates
               ? text_format("%s.%s", layout->below[0].paths[0], inner->templates[0])
               : NULL;
}

static void walk_object(const struct walk *outer, const struct kind *kind, const struct trail *at)
{
    struct walk walk = *outer;
    walk.kind = kind;
    walk.object = at->json;
    const json_t *spec = member(at->json, "spec");
    struct list stand_ins = {0};
    if (kind->instead)
        trail_follow(at, kind->instead, false, &stand_ins);
    const struct trail *stand_in = list_at(&stand_ins, 0);
    bool is_excused = stand_in && !stand_in->fault;
    const json_t *template = member(spec, "template");
    if (is_excused && template && !json_array_size(member(member(template, "spec"), "containers")))
        return;
    size_t before = walk.templates->count;
    walk_layout(&walk, kind->layout, at, NULL);
    if (kind->added)
        walk_layout(&walk, kind->added, at, NULL);
    if (walk.templates->count > before || is_excused)
        return;
    const char *expected = expected_path(kind->layout);
    const char *path = text_format("%s%s", trail_prefix(at), expected ? expected : "spec");
    if (expected)
        add(&walk, path, NULL, text_format("%s.spec.containers is missing or empty", path));
    else if (holds_containers(spec))
        add(&walk, path, NULL,
            text_format("%s holds containers, but at no path that gpugate knows for kind %s", path,
                        kind->name));
}

struct list workload_templates(const struct kind *kind, json_t *object, const struct list *added)
{
    struct list templates = {0};
    struct walk walk = {.added = added,
                        .templates = &templates,
                        .seen = &(struct map){0},
                        .text_spent = &(size_t){0}};
    walk_object(&walk, kind, &(struct trail){object, NULL, "", "", ""});
    return templates;
}
