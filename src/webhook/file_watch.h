/* Something that is made from files, and made again when they change: the policy, the certificate.
 *
 * The files are read and compared, not watched with inotify. That is the same for an edit in place,
 * a rename, and the swap of a symlink by which the kubelet updates a Secret or ConfigMap. */
#pragma once

#include <pthread.h>

#include "base/file.h"

struct snapshot {
    const void *value;
    const struct file_watch *watch;
    struct arena arena;
    struct list files;
    atomic_size_t users;
    bool readable;
    struct error error; /* if `value` is NULL */
};

/* Set the first members, down to `list`; leave the rest zero. */
struct file_watch {
    struct list names;
    size_t memory_limit;
    const struct file *(*read)(const char *name, struct error *error);
    const void *(*make)(const struct list *files, struct error *error);
    /* NULL, or asked at each look until it agrees. */
    bool (*may_replace)(const void *next, const void *current, struct error *error);
    /* NULL, or adds the files that a name stands for, which may differ at each look. */
    bool (*list)(const char *name, struct list *paths, struct error *error);

    pthread_mutex_t lock;
    struct snapshot *current;
    struct snapshot *pending; /* what the last look found, if that was not `current` */
    bool pending_failed;
};

enum file_watch_result {
    FILES_UNCHANGED,
    FILES_RELOADED,
    FILES_FAILED,   /* once for each bad content; the last good snapshot stays in force */
    FILES_RESTORED, /* the files are again those of the snapshot in force */
};

bool file_watch_start(struct file_watch *watch, struct error *error);
void file_watch_stop(struct file_watch *watch);

/* Takes a change once two looks in a row agree, so that a file is not read half written, nor a
 * certificate without its key. `at_once` does not wait for the second. One thread calls this. */
enum file_watch_result file_watch_look(struct file_watch *watch, bool at_once, struct error *error);

/* For any thread. The snapshot stays valid until it is released. Release accepts NULL. */
struct snapshot *file_watch_acquire(struct file_watch *watch);
void snapshot_release(struct snapshot *snapshot);
