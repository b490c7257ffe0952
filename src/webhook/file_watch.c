#include "webhook/file_watch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct job {
    const struct watch *watch;
    struct version *version;
};

static const struct file *copy_file(const struct file *original)
{
    struct file *copy = ARENA_NEW(struct file);
    copy->name = text_format("%s", original->name);
    buffer_append(&copy->content, buffer_text(&original->content), original->content.length);
    return copy;
}

/* A pipe, as from `--policy <(...)`, can be read only once. */
static bool is_stream(const char *name)
{
    struct stat status;
    return stat(name, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static void read_files(void *context)
{
    const struct watch *watch = ((struct job *)context)->watch;
    struct version *version = ((struct job *)context)->version;
    LIST_EACH (const char, name, &watch->names) {
        const struct file *file = watch->current && is_stream(name)
                                      ? copy_file(list_at(&watch->current->files, name_at))
                                      : watch->read(name, &version->error);
        if (!file)
            return;
        list_add(&version->files, file);
    }
    version->readable = true;
}

static void make_value(void *context)
{
    struct job *job = context;
    job->version->value = job->watch->make(&job->version->files, &job->version->error);
}

static enum arena_status run(const struct watch *watch, struct version *version,
                             void (*step)(void *))
{
    enum arena_status status = arena_run(&version->arena, step, &(struct job){watch, version});
    if (status == ARENA_OVER_LIMIT)
        error_set(&version->error, "%s: loading needs more than the memory limit of %zu MiB",
                  (const char *)list_at(&watch->names, watch->names.count - 1),
                  watch->memory_limit / MIB);
    else if (status == ARENA_BUSY)
        error_set(&version->error, "out of memory");
    return status;
}

static struct version *read_version(const struct watch *watch)
{
    struct version *version = calloc(1, sizeof *version);
    if (version) {
        version->arena.limit = watch->memory_limit;
        version->users = 1;
        run(watch, version, read_files);
    }
    return version;
}

static bool same_content(const struct version *a, const struct version *b)
{
    if (!a->readable || !b->readable)
        return a->readable == b->readable && text_is(a->error.text, b->error.text);
    LIST_EACH (const struct file, file, &a->files) {
        const struct buffer *other = &((const struct file *)list_at(&b->files, file_at))->content;
        if (file->content.length != other->length ||
            memcmp(buffer_text(&file->content), buffer_text(other), other->length) != 0)
            return false;
    }
    return true;
}

bool watch_start(struct watch *watch, struct error *error)
{
    pthread_mutex_init(&watch->lock, NULL);
    watch->current = read_version(watch);
    if (!watch->current)
        return error_set(error, "out of memory");
    if (watch->current->readable)
        run(watch, watch->current, make_value);
    *error = watch->current->error;
    return watch->current->value != NULL;
}

void watch_stop(struct watch *watch)
{
    watch_release(watch->current);
    watch_release(watch->pending);
    watch->current = watch->pending = NULL;
}

static void set_pending(struct watch *watch, struct version *version, bool failed)
{
    watch_release(watch->pending);
    watch->pending = version;
    watch->pending_failed = failed;
}

static void install(struct watch *watch, struct version *version)
{
    pthread_mutex_lock(&watch->lock);
    struct version *previous = watch->current;
    watch->current = version;
    pthread_mutex_unlock(&watch->lock);
    watch_release(previous);
    set_pending(watch, NULL, false);
}

enum watch_result watch_look(struct watch *watch, bool at_once, struct error *error)
{
    struct version *seen = read_version(watch);
    if (!seen)
        return WATCH_UNCHANGED;
    if (same_content(seen, watch->current)) {
        bool differed = watch->pending != NULL;
        watch_release(seen);
        set_pending(watch, NULL, false);
        return differed ? WATCH_RESTORED : WATCH_UNCHANGED;
    }
    bool settled = watch->pending && same_content(seen, watch->pending);
    if (!at_once && (!settled || watch->pending_failed)) {
        set_pending(watch, seen, settled);
        return WATCH_UNCHANGED;
    }
    /* A shortage of memory passes, so the same files are tried again. */
    bool lasting = !seen->readable || run(watch, seen, make_value) != ARENA_BUSY;
    if (seen->value) {
        install(watch, seen);
        return WATCH_RELOADED;
    }
    *error = seen->error;
    set_pending(watch, seen, lasting);
    return WATCH_FAILED;
}

struct version *watch_acquire(struct watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    struct version *version = watch->current;
    version->users++;
    pthread_mutex_unlock(&watch->lock);
    return version;
}

void watch_release(struct version *version)
{
    if (version && atomic_fetch_sub(&version->users, 1) == 1) {
        arena_release(&version->arena);
        free(version);
    }
}
