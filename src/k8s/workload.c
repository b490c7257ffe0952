#include "k8s/workload.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "codec/yaml_read.h"
#include "k8s/part.h"

struct walk {
    const struct kind *kind;
    const struct list *added;
    struct list *templates;
    struct map *seen; /* by pointer, since two paths may lead to one place */
    bool in_text;     /* inside YAML text, where an operator fills in parameters */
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
        else if (set_add(walk->seen, trail->pointer))
            add(walk, trail->path, NULL, text_format("%s must be %s", trail->path, trail->fault));
    }
    return sound;
}

static void add_templates(const struct walk *walk, const struct trail *from,
                          const char *const *paths)
{
    struct list found = find(walk, from, paths, false);
    LIST_EACH (const struct trail, trail, &found) {
        if (!set_add(walk->seen, trail->pointer))
            continue;
        struct error error;
        json_t *json = walk->kind->traits & KIND_NO_METADATA
                           ? json_pack("{sO*}", "spec", member(trail->json, "spec"))
                           : trail->json;
        struct pod *pod = pod_read(walk->kind, json, &error);
        if (pod) {
            pod->path = trail->path;
            pod->pointer = trail->pointer;
            pod->metadata_prefix = text_format("%smetadata.", trail_prefix(trail));
            pod->spec_prefix = text_format("%sspec.", trail_prefix(trail));
            pod->is_copy = walk->in_text;
        } else {
            error_prefix(&error, "%s", trail_prefix(trail));
        }
        add(walk, trail->path, pod, error.text);
    }
}

static void walk_object(const struct walk *outer, const struct kind *kind, const struct trail *at);

static bool holds_containers(const json_t *json)
{
    MEMBER_EACH (key, value, json)
        if (text_is(key, "containers") || holds_containers(value))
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
        add_templates(walk, at, (const char *[]){buffer_text(&path), NULL});
    }
    if (walk->templates->count == before && holds_containers(at->json))
        add_unseen(walk, at->path, text_format("gpugate does not know kind %s", text_quote(name)));
}

static void walk_layout(const struct walk *walk, const struct layout *layout,
                        const struct trail *at, const char *account);

/* With `layout` NULL, each text holds whole objects. Text inside such text is not opened. */
static void add_texts(const struct walk *outer, const struct trail *from, const char *const *paths,
                      const struct layout *layout, const char *account)
{
    struct walk walk = *outer;
    walk.in_text = true;
    struct list texts = find(outer, from, paths, true);
    LIST_EACH (const struct trail, text, &texts) {
        struct list documents = {0};
        struct error unshown; /* it may quote a value */
        bool read =
            !outer->in_text && yaml_read_all("", json_string_value(text->json),
                                             json_string_length(text->json), &documents, &unshown);
        LIST_EACH (const struct node, document, &documents) {
            struct trail at = {node_to_json(document, &unshown), NULL, text->key, text->path,
                               text_format("%s/%zu", text->pointer, document_at)};
            read = read && json_is_object(at.json);
            if (read && layout)
                walk_layout(&walk, layout, &at, account);
            else if (read)
                add_object(&walk, &at);
        }
        if (!read)
            add_unseen(&walk, text->path, "it is not plain YAML");
    }
}

static void walk_layout(const struct walk *walk, const struct layout *layout,
                        const struct trail *at, const char *account)
{
    add_templates(walk, at, layout->templates);
    struct list objects = find(walk, at, layout->objects, false);
    LIST_EACH (const struct trail, object, &objects)
        add_object(walk, object);

    struct list containers = find(walk, at, layout->containers, false);
    if (part_has_content(layout, at->json, &containers)) {
        struct error error;
        add(walk, at->path, part_read(walk->kind, layout, at, &containers, account, &error),
            error.text);
    }
    if (layout->is_spec && *spec_account(at->json))
        account = spec_account(at->json);
    add_texts(walk, at, layout->spec_texts, &layout_spec, account);
    add_texts(walk, at, layout->object_texts, NULL, "");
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
    const json_t *spec = member(at->json, "spec");
    bool is_excused = kind->instead && member(spec, kind->instead);
    const json_t *template = member(spec, "template");
    if (is_excused && template && !json_array_size(member(member(template, "spec"), "containers")))
        return;
    size_t before = walk.templates->count;
    walk_layout(&walk, kind->layout, at, "");
    const char *expected =
        walk.templates->count > before || is_excused ? NULL : expected_path(kind->layout);
    if (expected) {
        const char *path = text_format("%s%s", trail_prefix(at), expected);
        add(&walk, path, NULL, text_format("%s.spec.containers is missing or empty", path));
    }
}

struct list workload_templates(const struct kind *kind, json_t *object, const struct list *added)
{
    struct list templates = {0};
    struct walk walk = {kind, added, &templates, &(struct map){0}};
    walk_object(&walk, kind, &(struct trail){object, NULL, "", "", ""});
    return templates;
}
