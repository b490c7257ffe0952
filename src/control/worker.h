/* Runs one task's passes: when what it follows changes, when the policy does, and when it asks. */
#pragma once

#include <semaphore.h>

#include "control/task.h"
#include "webhook/file_watch.h"

/* What a pass leaves behind. */
struct outcome {
    struct arena arena;
    struct map notes;
    const char *metrics;
};

/* The files that the workers share. */
enum { WATCH_POLICY, WATCH_REGISTRATION, WATCH_COUNT };

/* Set the first four members; leave the rest zero. */
struct worker {
    const struct task *task;
    const struct task_settings *settings;
    const struct kube_config *config;
    struct file_watch *files; /* WATCH_COUNT of them */

    /* For any thread to read. */
    atomic_bool ready;   /* a pass has got to its end */
    atomic_bool failing; /* the last one did not, or a write failed */
    atomic_size_t writes;
    _Atomic time_t last_success;

    struct kube *kube;
    sem_t wake;
    pthread_t thread;
    bool started;
    struct list followers;
    pthread_mutex_t lock; /* for `outcome` */
    struct outcome *outcome;
    struct outcome outcomes[2];
};

bool worker_open(struct worker *worker, struct error *error);

/* Runs passes on this thread until one meets no conflict. Returns whether nothing failed. */
bool worker_run_once(struct worker *worker);

/* Runs passes on a thread of its own, until it is closed. The caller's arena must last until then.
 */
bool worker_start(struct worker *worker, struct error *error);
void worker_wake(struct worker *worker);

/* Adds the metrics of the last pass that had any. */
void worker_add_metrics(struct worker *worker, struct buffer *text);

/* Accepts a worker that failed to open. */
void worker_close(struct worker *worker);
