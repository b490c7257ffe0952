#include "webhook/file_watch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A pipe, as from `--policy <(...)`, can be read only once. */
static bool is_stream(const char *name)
{
    struct stat status;
    return stat(name, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static const struct file *read_file(const struct file_watch *watch, const char *path,
                                    struct error *error)
{
    if (watch->current && is_stream(path))
        LIST_EACH (const struct file, kept, &watch->current->files)
            if (text_is(kept->name, path)) {
                struct file *copy = ARENA_NEW(struct file);
                copy->name = text_format("%s", path);
                buffer_append(&copy->content, buffer_text(&kept->content), kept->content.length);
                return copy;
            }
    return watch->read(path, error);
}

static void read_files(void *context)
{
    struct snapshot *snapshot = context;
    const struct file_watch *watch = snapshot->watch;
    struct list paths = {0};
    LIST_EACH (const char, name, &watch->names) {
        if (!watch->list)
            list_add(&paths, name);
        else if (!watch->list(name, &paths, &snapshot->error))
            return;
    }
    LIST_EACH (const char, path, &paths) {
        const struct file *file = read_file(watch, path, &snapshot->error);
        if (!file)
            return;
        list_add(&snapshot->files, file);
    }
    snapshot->readable = true;
}

static void make_value(void *context)
{
    struct snapshot *snapshot = context;
    snapshot->value = snapshot->watch->make(&snapshot->files, &snapshot->error);
}

static enum arena_status run(const struct file_watch *watch, struct snapshot *snapshot,
                             void (*step)(void *))
{
    enum arena_status status = arena_run(&snapshot->arena, step, snapshot);
    if (status == ARENA_OVER_LIMIT)
        error_set(&snapshot->error, "%s: loading needs more than the memory limit of %zu MiB",
                  (const char *)list_at(&watch->names, watch->names.count - 1),
                  watch->memory_limit / MIB);
    else if (status == ARENA_BUSY)
        error_set(&snapshot->error, "out of memory");
    return status;
}

static struct snapshot *read_snapshot(const struct file_watch *watch)
{
    struct snapshot *snapshot = malloc(sizeof *snapshot);
    if (snapshot) {
        *snapshot = (struct snapshot){NULL, watch, {watch->memory_limit}, .users = 1};
        run(watch, snapshot, read_files);
    }
    return snapshot;
}

static bool same_content(const struct snapshot *a, const struct snapshot *b)
{
    if (!a->readable || !b->readable)
        return a->readable == b->readable && text_is(a->error.text, b->error.text);
    if (a->files.count != b->files.count)
        return false;
    LIST_EACH (const struct file, file, &a->files) {
        const struct file *other = list_at(&b->files, file_at);
        if (!text_is(file->name, other->name) || file->content.length != other->content.length ||
            memcmp(buffer_text(&file->content), buffer_text(&other->content),
                   file->content.length) != 0)
            return false;
    }
    return true;
}

bool file_watch_start(struct file_watch *watch, struct error *error)
{
    pthread_mutex_init(&watch->lock, NULL);
    watch->current = read_snapshot(watch);
    if (!watch->current)
        return error_set(error, "out of memory");
    if (watch->current->readable)
        run(watch, watch->current, make_value);
    *error = watch->current->error;
    return watch->current->value != NULL;
}

void file_watch_stop(struct file_watch *watch)
{
    snapshot_release(watch->current);
    snapshot_release(watch->pending);
    watch->current = watch->pending = NULL;
}

static void set_pending(struct file_watch *watch, struct snapshot *snapshot, bool failed)
{
    snapshot_release(watch->pending);
    watch->pending = snapshot;
    watch->pending_failed = failed;
}

static void install(struct file_watch *watch, struct snapshot *snapshot)
{
    pthread_mutex_lock(&watch->lock);
    struct snapshot *previous = watch->current;
    watch->current = snapshot;
    pthread_mutex_unlock(&watch->lock);
    snapshot_release(previous);
    set_pending(watch, NULL, false);
}

static bool is_acceptable(const struct file_watch *watch, struct snapshot *next)
{
    return next->value && (!watch->may_replace ||
                           watch->may_replace(next->value, watch->current->value, &next->error));
}

enum file_watch_result file_watch_look(struct file_watch *watch, bool at_once, struct error *error)
{
    struct snapshot *seen = read_snapshot(watch);
    if (!seen)
        return FILES_UNCHANGED;
    if (same_content(seen, watch->current)) {
        bool differed = watch->pending != NULL;
        snapshot_release(seen);
        set_pending(watch, NULL, false);
        return differed ? FILES_RESTORED : FILES_UNCHANGED;
    }
    bool settled = watch->pending && same_content(seen, watch->pending);
    bool refused = settled && watch->pending_failed && !is_acceptable(watch, watch->pending);
    if (!at_once && !settled) {
        set_pending(watch, seen, false);
        return FILES_UNCHANGED;
    }
    if (!at_once && refused) {
        snapshot_release(seen);
        return FILES_UNCHANGED;
    }
    /* A shortage of memory passes, so the same files are tried again. */
    bool lasting = !seen->readable || run(watch, seen, make_value) != ARENA_BUSY;
    if (is_acceptable(watch, seen)) {
        install(watch, seen);
        return FILES_RELOADED;
    }
    *error = seen->error;
    set_pending(watch, seen, lasting);
    return FILES_FAILED;
}

struct snapshot *file_watch_acquire(struct file_watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    struct snapshot *snapshot = watch->current;
    snapshot->users++;
    pthread_mutex_unlock(&watch->lock);
    return snapshot;
}

void snapshot_release(struct snapshot *snapshot)
{
    if (snapshot && atomic_fetch_sub(&snapshot->users, 1) == 1) {
        arena_release(&snapshot->arena);
        free(snapshot);
    }
}
