#include "cli/input/kustomize.h"

#include <string.h>

#include "base/file.h"
#include "base/glob.h"
#include "codec/yaml_read.h"

/* An entry of these is a path, or a map that may have one. */
static const char *const part_keys[] = {"patches",      "patchesStrategicMerge", "patchesJson6902",
                                        "replacements", "configurations",        NULL};

bool kustomize_owns(const char *path)
{
    return text_is(basename(path), "kustomization.yaml") ||
           text_is(basename(path), "kustomization.yml");
}

/* NULL if it is broken, which is reported when it is read as a manifest. */
static const struct node *read_kustomization(const char *path)
{
    struct error error;
    struct list documents = {0};
    const struct file *file = kustomize_owns(path) ? file_read(path, &error) : NULL;
    return file && yaml_read_all(path, buffer_text(&file->content), file->content.length,
                                 &documents, &error)
               ? list_at(&documents, 0)
               : NULL;
}

static void add_paths(struct map *paths, const char *kustomization, const struct list *entries)
{
    LIST_EACH (const struct node, entry, entries) {
        const char *path = entry->kind == NODE_MAP ? node_text(entry, "path") : entry->text;
        set_add(paths, path_clean(text_format("%s/../%s", kustomization, path)));
    }
}

struct list kustomize_filter(const char *folder, const struct list *files)
{
    struct map parts = {0};
    struct map resources = {0};
    LIST_EACH (const char, path, files) {
        const struct node *kustomization = read_kustomization(path);
        if (kustomization && kustomization->kind == NODE_MAP && !node_get(kustomization, "kind"))
            set_add(&parts, path_clean(path));
        for (const char *const *key = part_keys; *key; key++)
            add_paths(&parts, path, node_items(kustomization, *key));
        add_paths(&resources, path, node_items(kustomization, "resources"));
    }
    struct list kept = {0};
    LIST_EACH (const char, path, files)
        if (!map_get(&parts, path_clean(path)) || map_get(&resources, path_clean(path)))
            list_add(&kept, path);
    size_t skipped = files->count - kept.count;
    if (skipped)
        fprintf(
            stderr,
            "gpugate: %s: skipped %zu file%s that only kustomize can read; to judge the patched "
            "objects, pipe `kustomize build DIR` in and give - as the PATH\n",
            text_escape(folder, TEXT_SHOWN_MAX), skipped, skipped == 1 ? "" : "s");
    return kept;
}
