/* Something that is made from files, and made again when they change: the policy, the certificate.
 *
 * The files are read and compared, not watched with inotify. That is the same for an edit in place,
 * a rename, and the swap of a symlink by which the kubelet updates a Secret or ConfigMap. */
#ifndef GPUGATE_WEBHOOK_FILE_WATCH_H
#define GPUGATE_WEBHOOK_FILE_WATCH_H

#include <pthread.h>

#include "base/file.h"

struct version {
    const void *value;
    struct arena arena;
    struct list files;
    atomic_size_t users;
    bool readable;
    struct error error; /* if `value` is NULL */
};

/* Set the first four members; leave the rest zero. */
struct watch {
    struct list names;
    size_t memory_limit;
    const struct file *(*read)(const char *name, struct error *error);
    const void *(*make)(const struct list *files, struct error *error);

    pthread_mutex_t lock;
    struct version *current;
    struct version *pending; /* what the last look found, if that was not `current` */
    bool pending_failed;
};

enum watch_result {
    WATCH_UNCHANGED,
    WATCH_RELOADED,
    WATCH_FAILED,   /* once for each bad content; the last good version stays in force */
    WATCH_RESTORED, /* the files are again those of the version in force */
};

bool watch_start(struct watch *watch, struct error *error);
void watch_stop(struct watch *watch);

/* Takes a change once two looks in a row agree, so that a file is not read half written, nor a
 * certificate without its key. `at_once` does not wait for the second. One thread calls this. */
enum watch_result watch_look(struct watch *watch, bool at_once, struct error *error);

/* For any thread. The version stays valid until it is released. Release accepts NULL. */
struct version *watch_acquire(struct watch *watch);
void watch_release(struct version *version);

#endif
