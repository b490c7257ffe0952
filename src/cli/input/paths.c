#include "cli/input/paths.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/glob.h"

struct walk {
    FTS *tree;
    const char *const *endings;
    struct list *files;
    struct error *error;
    bool failed;
};

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool has_ending(const char *name, const char *const *endings)
{
    for (size_t length = strlen(name); *endings; endings++)
        if (length >= strlen(*endings) &&
            strcasecmp(name + length - strlen(*endings), *endings) == 0)
            return true;
    return false;
}

static void walk_tree(void *context)
{
    struct walk *walk = context;
    for (FTSENT *entry; (entry = fts_read(walk->tree));) {
        int kind = entry->fts_info;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk->tree, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR)
            walk->failed =
                !error_set(walk->error, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if ((kind == FTS_F || kind == FTS_SLNONE || kind == FTS_NS) &&
                 has_ending(entry->fts_name, walk->endings))
            list_add(walk->files, text_format("%s", entry->fts_path));
    }
}

static void close_tree(void *context)
{
    fts_close(((struct walk *)context)->tree);
}

bool paths_expand(const char *path, const char *const *endings, struct list *files,
                  struct error *error)
{
    struct stat status;
    if (text_is(path, "-") || stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        list_add(files, path);
        return true;
    }
    size_t before = files->count;
    struct walk walk = {fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, by_name), endings,
                        files, error};
    if (!walk.tree)
        return error_set(error, "%s: %s", path, strerror(errno));
    arena_guard(walk_tree, close_tree, &walk);
    if (walk.failed || files->count > before)
        return !walk.failed;
    struct list wanted = list_of(endings);
    return error_set(error, "%s: no file here ends with %s", path, text_join(&wanted, " or "));
}

static bool is_excluded(const char *file, const char *below, const struct list *patterns)
{
    LIST_EACH (const char, written, patterns) {
        const char *pattern = path_clean(written);
        if (fnmatch(pattern, path_clean(file), FNM_LEADING_DIR) == 0)
            return true;
        for (const char *part = below; part && *part; part = strchr(part + 1, '/'))
            if (fnmatch(pattern, part + (*part == '/'), FNM_LEADING_DIR) == 0)
                return true;
    }
    return false;
}

struct list paths_exclude(const char *path, const struct list *files, const struct list *patterns)
{
    struct list kept = {0};
    LIST_EACH (const char, file, files)
        if (!is_excluded(file, text_is(file, path) ? basename(file) : file + strlen(path),
                         patterns))
            list_add(&kept, file);
    return kept;
}
