#include "cli/input/strays.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"
#include "cli/input/kustomize.h"
#include "codec/json.h"
#include "codec/json_stream.h"
#include "codec/yaml_read.h"
#include "k8s/workload.h"

#define NAMES_SHOWN 3

/* Other files often have one of these keys, as Chart.yaml has apiVersion. Two make a manifest, so
 * one that has lost or misspelt two of the four is still taken for one. */
static const char *const signs[] = {"apiVersion", "kind", "metadata", "spec", NULL};

static unsigned sign_of(const char *key)
{
    for (unsigned at = 0; signs[at]; at++)
        if (strcasecmp(key, signs[at]) == 0)
            return 1U << at;
    return 0;
}

static bool resembles_manifest(const json_t *json)
{
    unsigned found = 0;
    MEMBER_EACH (key, value, json)
        found |= sign_of(key);
    JSON_EACH (item, json)
        if (resembles_manifest(item))
            return true;
    return __builtin_popcount(found) > 1 || holds_containers(member(json, "spec"));
}

/* Text that does not parse has no levels, so a key at any depth counts. NUL is UTF-16's. */
static bool text_resembles_manifest(FILE *file)
{
    char word[16];
    size_t length = 0;
    unsigned found = 0;
    rewind(file);
    for (int byte; (byte = getc(file)) != EOF;) {
        if (isalpha(byte) && length < sizeof word - 1) {
            word[length++] = (char)byte;
        } else if (byte) {
            word[length] = '\0';
            found |= sign_of(word);
            length = 0;
        }
    }
    return __builtin_popcount(found) > 1 || ferror(file);
}

struct probe {
    struct source source;
    bool is_broken;
};

/* The first document that resembles a manifest settles the matter, and ends the job. */
static void probe_document(void *context, json_t *document, size_t line)
{
    (void)line;
    ((struct probe *)context)->is_broken |= json_is_string(document);
    if (resembles_manifest(document))
        arena_abandon(ARENA_BUSY);
}

static void probe_item(void *context, json_t *item, size_t line, const char *api_version,
                       const char *kind)
{
    (void)context, (void)line;
    if ((*api_version && *kind) || resembles_manifest(item))
        arena_abandon(ARENA_BUSY);
}

static void probe_error(void *context, const struct error *error)
{
    (void)error;
    ((struct probe *)context)->is_broken = true;
}

/* Nearly every manifest does, and is then spared a second parse. */
static bool starts_as_manifest(struct source *source)
{
    return source_peek(source, 0) != EOF &&
           memmem(source->next, source->left, "\nkind:", strlen("\nkind:")) &&
           memmem(source->next, source->left, "\nmetadata:", strlen("\nmetadata:"));
}

static void probe_source(void *context)
{
    struct probe *probe = context;
    struct document_sink sink = {probe, probe_item, probe_document, probe_error};
    struct error error;
    if (starts_as_manifest(&probe->source))
        arena_abandon(ARENA_BUSY);
    if (!json_read_stream(&probe->source, &sink, &error) ||
        !yaml_read_stream(&probe->source, &sink, &error))
        probe->is_broken = true;
}

/* False for a file that cannot be read, so that reading it reports why. */
static bool is_no_manifest(const char *path)
{
    struct probe probe = {{path, fopen(path, "rbe"), 1}};
    if (!probe.source.file)
        return false;
    struct arena arena = {.limit = arena_running()->limit};
    bool is_none = arena_run(&arena, probe_source, &probe) == ARENA_OK && !probe.source.fault &&
                   !(probe.is_broken && text_resembles_manifest(probe.source.file));
    arena_release(&arena);
    source_close(&probe.source);
    fclose(probe.source.file);
    return is_none;
}

static bool has_template_action(const char *path)
{
    struct error unshown;
    struct arena_mark mark = arena_mark();
    const struct file *file = file_read(path, &unshown);
    bool found = file && strstr(buffer_text(&file->content), "{{");
    arena_rewind(mark);
    return found;
}

/* The folder of the chart that the file is a source of, or NULL. Its crds/, and a template that has
 * nothing to fill in, are plain manifests. */
static const char *chart_of(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        bool is_template = text_starts(slash, "/templates/");
        if (!is_template && !text_is(slash, "/Chart.yaml") &&
            fnmatch("/values*.yaml", slash, FNM_PATHNAME) != 0)
            continue;
        const char *folder = text_copy(path, (size_t)(slash - path));
        if (access(text_format("%s/Chart.yaml", folder), F_OK) == 0 &&
            (!is_template || has_template_action(path)))
            return folder;
    }
    return NULL;
}

/* "a, b, c and 4 more" */
static const char *name_some(const struct list *paths)
{
    struct list shown = {0};
    LIST_EACH (const char, path, paths)
        if (path_at < NAMES_SHOWN)
            list_add(&shown, text_escape(path, TEXT_SHOWN_MAX));
    size_t more = paths->count - shown.count;
    return text_format("%s%s", text_join(&shown, ", "),
                       more ? text_format(" and %zu more", more) : "");
}

struct list strays_filter(const char *folder, const struct list *files)
{
    struct list kept = {0};
    struct list strays = {0};
    struct map charts = {0};
    LIST_EACH (const char, path, files) {
        const char *chart = chart_of(path);
        if (chart)
            set_add(&charts, chart);
        else
            list_add(!kustomize_owns(path) && is_no_manifest(path) ? &strays : &kept, path);
    }
    size_t of_charts = files->count - kept.count - strays.count;
    folder = text_escape(folder, TEXT_SHOWN_MAX);
    if (of_charts)
        fprintf(stderr,
                "gpugate: %s: skipped %zu file%s that only Helm can read, in %s; to judge a chart, "
                "pipe `helm template DIR` in and give - as the PATH\n",
                folder, of_charts, of_charts == 1 ? "" : "s", name_some(&charts.values));
    if (strays.count)
        fprintf(stderr, "gpugate: %s: skipped %zu file%s with no Kubernetes object: %s\n", folder,
                strays.count, strays.count == 1 ? "" : "s", name_some(&strays));
    return kept;
}
