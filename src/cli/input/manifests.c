#include "cli/input/manifests.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/glob.h"
#include "cli/input/kustomize.h"
#include "cli/input/paths.h"
#include "cli/input/strays.h"
#include "codec/json.h"
#include "codec/json_stream.h"
#include "codec/yaml_read.h"

/* A blank passes, since kind_find_near_miss says more about it. */
#define KIND_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789- "

struct reading {
    const struct manifest_visitor *visitor;
    struct source source;
    bool found;
    bool took_items;       /* from the document that is being read */
    struct source waiting; /* the line and text of each item that waits for its list's kind */
};

static void reject(const struct manifest *manifest, const struct manifest_visitor *visitor,
                   const char *why)
{
    struct error error;
    error_set(&error, "%s:%zu: %s", manifest->file, manifest->line, why);
    visitor->fail(visitor->context, &error);
}

/* As the API server sends a PodList, its items have no kind or version of their own. */
static void visit_item(const struct manifest *item, const char *api_version, const char *list_kind,
                       const struct manifest_visitor *visitor)
{
    if (json_is_object(item->object) && !member(item->object, "kind") &&
        glob_match("*List", list_kind)) {
        member_set_text(item->object, "apiVersion", api_version);
        member_set_text(item->object, "kind",
                        text_copy(list_kind, strlen(list_kind) - strlen("List")));
    }
    manifests_visit(item, visitor);
}

static void visit_items(const struct manifest *list, const struct manifest_visitor *visitor)
{
    const json_t *items = member(list->object, "items");
    if (items && !json_is_array(items))
        reject(list, visitor, "items must be a list");
    JSON_EACH (item, items)
        visit_item(&(struct manifest){list->file, list->line, item},
                   member_text(list->object, "apiVersion"), member_text(list->object, "kind"),
                   visitor);
}

static void visit(const struct manifest *manifest, const struct manifest_visitor *visitor,
                  bool is_list)
{
    const char *kind = member_text(manifest->object, "kind");
    if (!json_is_object(manifest->object))
        reject(manifest, visitor, "not a Kubernetes object: expected a map with a kind");
    else if (!*kind)
        reject(manifest, visitor, "the object has no kind");
    else if (kind[strspn(kind, KIND_LETTERS)])
        reject(manifest, visitor,
               text_format("the kind %s may hold only ASCII letters, digits and dashes",
                           text_quote(kind)));
    else if (is_list || (glob_match("*List", kind) && member_exists(manifest->object, "items")))
        visit_items(manifest, visitor);
    else if (!*member_text(manifest->object, "apiVersion"))
        reject(manifest, visitor, text_format("the %s has no apiVersion", text_escape(kind, 100)));
    else
        visitor->take(visitor->context, manifest);
}

void manifests_visit(const struct manifest *manifest, const struct manifest_visitor *visitor)
{
    visit(manifest, visitor, false);
}

/* The image has no temporary folder. */
static FILE *open_scratch(void)
{
    FILE *file = fdopen(memfd_create("gpugate", MFD_CLOEXEC), "w+");
    if (!file)
        arena_abandon(ARENA_BUSY);
    return file;
}

static void take_item(void *context, json_t *item, size_t line, const char *api_version,
                      const char *list_kind)
{
    struct reading *reading = context;
    if (member(item, "kind") || (*api_version && glob_match("*List", list_kind))) {
        reading->took_items = true;
        visit_item(&(struct manifest){reading->source.name, line, item}, api_version, list_kind,
                   reading->visitor);
        return;
    }
    if (!reading->waiting.file)
        reading->waiting = (struct source){reading->source.name, open_scratch(), 1};
    if (fprintf(reading->waiting.file, "%zu %s\n", line, json_to_line(item)) < 0)
        arena_abandon(ARENA_BUSY);
}

/* Visits them, or puts them back if the document is no list after all. */
static void take_waiting_items(struct reading *reading, json_t *document)
{
    const char *kind = member_text(document, "kind");
    struct error error;
    if (fseek(reading->waiting.file, 0, SEEK_SET) != 0)
        arena_abandon(ARENA_BUSY);
    struct arena_mark mark = arena_mark();
    for (json_t *line; (line = json_read_value(&reading->waiting, &error));) {
        struct manifest item = {reading->source.name, (size_t)json_integer_value(line),
                                json_read_value(&reading->waiting, &error)};
        if (reading->took_items || glob_match("*List", kind)) {
            visit_item(&item, member_text(document, "apiVersion"), kind, reading->visitor);
            arena_rewind(mark);
        } else {
            json_array_append_new(member(document, "items"), item.object);
        }
    }
}

static void close_waiting(struct reading *reading)
{
    if (reading->waiting.file)
        fclose(reading->waiting.file);
    source_close(&reading->waiting);
    reading->waiting = (struct source){0};
}

/* kubectl writes a List's kind after its items, and takes any object that has items for a list. */
static void take_document(void *context, json_t *document, size_t line)
{
    struct reading *reading = context;
    if (reading->waiting.file)
        take_waiting_items(reading, document);
    close_waiting(reading);
    visit(&(struct manifest){reading->source.name, line, document}, reading->visitor,
          reading->took_items);
    reading->took_items = false;
    reading->found = true;
}

static void take_error(void *context, const struct error *error)
{
    struct reading *reading = context;
    reading->found = true;
    reading->visitor->fail(reading->visitor->context, error);
}

static void read_source(void *context)
{
    struct reading *reading = context;
    struct source *source = &reading->source;
    struct document_sink sink = {reading, take_item, take_document, take_error};
    struct error error;
    bool whole = json_read_stream(source, &sink, &error) && yaml_read_stream(source, &sink, &error);
    if (source->fault)
        error_set(&error, "%s:%zu: %s", source->name, source->line, source->fault);
    if (!whole || source->fault)
        take_error(reading, &error);
}

bool manifests_read_file(const char *name, FILE *file, const struct manifest_visitor *visitor)
{
    struct reading reading = {visitor, {name, file, 1}};
    struct arena arena = {.limit = MANIFEST_MEMORY_MAX};
    enum arena_status status = arena_run(&arena, read_source, &reading);
    arena_release(&arena);
    source_close(&reading.source);
    close_waiting(&reading);
    if (status != ARENA_OK) {
        struct error error;
        error_set(&error, "%s:%zu: out of memory; one object may take %zu MiB", name,
                  reading.source.line, MANIFEST_MEMORY_MAX / MIB);
        take_error(&reading, &error);
    }
    return reading.found;
}

/* One file of the command line. */
struct input {
    const char *path;
    FILE *file; /* if it is open already */
};

static bool fail_with_errno(const char *name, const struct manifest_visitor *visitor)
{
    struct error error;
    error_set(&error, "%s: %s", name, strerror(errno));
    visitor->fail(visitor->context, &error);
    return true;
}

static const char *input_name(const struct input *input)
{
    return text_is(input->path, "-") ? "<stdin>" : input->path;
}

static FILE *input_open(const struct input *input)
{
    return input->file ? input->file : fopen(input->path, "rbe");
}

static bool read_input(const struct input *input, const struct manifest_visitor *visitor)
{
    FILE *file = input_open(input);
    if (!file)
        return fail_with_errno(input->path, visitor);
    bool found = manifests_read_file(input_name(input), file, visitor);
    if (file != stdin)
        fclose(file);
    return found;
}

static void ignore_error(void *context, const struct error *error)
{
    (void)context, (void)error;
}

static FILE *copy_pipe(FILE *pipe, const char *name, const struct manifest_visitor *visitor)
{
    FILE *copy = open_scratch();
    char block[BUFSIZ];
    for (size_t count; (count = fread(block, 1, sizeof block, pipe));)
        fwrite(block, 1, count, copy);
    if (ferror(pipe) || ferror(copy) || fseek(copy, 0, SEEK_SET) != 0)
        fail_with_errno(name, visitor);
    return copy;
}

static void survey_input(struct input *input, const struct manifest_visitor *visitor)
{
    FILE *file = input_open(input);
    if (!file)
        return;
    if (ftello(file) < 0)
        input->file = copy_pipe(file, input_name(input), visitor);
    FILE *surveyed = input->file ? input->file : file;
    off_t start = ftello(surveyed);
    manifests_read_file(
        input_name(input), surveyed,
        &(struct manifest_visitor){visitor->context, visitor->survey, ignore_error});
    if (fseeko(surveyed, start, SEEK_SET) != 0)
        fail_with_errno(input_name(input), visitor);
    if (file != stdin)
        fclose(file);
}

/* Returns false if it has told of an error, or of files that it leaves out. */
static bool add_inputs(struct list *inputs, const char *path,
                       const struct manifest_visitor *visitor)
{
    static const char *const endings[] = {".yaml", ".yml", ".json", NULL};
    struct error error;
    struct list files = {0};
    bool listed = paths_expand(path, endings, &files, &error);
    if (!listed)
        visitor->fail(visitor->context, &error);
    files = paths_exclude(path, &files, &visitor->excludes);
    size_t count = files.count;
    if (count && !text_is(list_at(&files, 0), path)) {
        files = kustomize_filter(path, &files);
        files = strays_filter(path, &files);
    }
    LIST_EACH (const char, file, &files) {
        struct input *input = ARENA_NEW(struct input);
        *input = (struct input){file, text_is(file, "-") ? stdin : NULL};
        list_add(inputs, input);
    }
    return listed && files.count == count;
}

void manifests_read(const struct list *paths, const struct manifest_visitor *visitor)
{
    struct list inputs = {0};
    bool found = false;
    LIST_EACH (const char, path, paths)
        found |= !add_inputs(&inputs, path, visitor);
    if (visitor->survey)
        LIST_EACH (struct input, input, &inputs)
            survey_input(input, visitor);
    LIST_EACH (const struct input, input, &inputs)
        found |= read_input(input, visitor);
    /* Most often the command that feeds the pipe has failed, which must not pass for a success. */
    if (!found) {
        struct error error;
        error_set(&error, "no objects in %s", text_join(paths, ", "));
        visitor->fail(visitor->context, &error);
    }
}
