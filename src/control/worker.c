#include "control/worker.h"

#include "api/follow.h"
#include "base/clock.h"
#include "base/thread.h"
#include "control/followers.h"

#define PASS_MEMORY_MAX (512 * MIB)
#define REST_SECONDS_MIN 0.1
#define REST_SECONDS_MAX 2.0
#define ONCE_PASSES_MAX 5

struct running_pass {
    struct worker *worker;
    struct pass pass;
    bool finished;
};

static void run_task(void *context)
{
    struct running_pass *running = context;
    running->finished = running->worker->task->run(&running->pass);
}

static void copy_notes(struct map *to, const struct map *from)
{
    LIST_EACH (const char, note, &from->values)
        set_keep(to, note);
}

/* A failure is a note like any other, so one that lasts is logged once. A pass that broke off says
 * nothing of what it did not reach, so the earlier notes and metrics stand. */
static void keep_outcome(void *context)
{
    struct running_pass *running = context;
    struct worker *worker = running->worker;
    struct pass *pass = &running->pass;
    struct outcome *outcome = &worker->outcomes[worker->outcome == worker->outcomes];
    struct map notes = pass->notes;
    pass->notes = (struct map){0};
    copy_notes(&pass->notes, &notes);
    if (!running->finished) {
        pass_note(pass, LOG_ERROR, text_format("%s: %s", worker->task->name, pass->error.text));
        copy_notes(&pass->notes, pass->earlier_notes);
    }
    outcome->notes = pass->notes;
    outcome->metrics = text_format("%s", pass->metrics.text.length ? pass->metrics.text.bytes
                                                                   : worker->outcome->metrics);
}

/* Returns the seconds until the next pass is due. */
static double run_pass(struct worker *worker)
{
    struct snapshot *policy = file_watch_acquire(&worker->files[WATCH_POLICY]);
    struct snapshot *registration = file_watch_acquire(&worker->files[WATCH_REGISTRATION]);
    struct outcome *earlier = worker->outcome;
    struct outcome *outcome = &worker->outcomes[earlier == worker->outcomes];
    struct arena arena = {.limit = PASS_MEMORY_MAX};
    struct running_pass running = {worker,
                                   {worker->settings, policy->value, registration->value,
                                    worker->kube, time(NULL), &arena,
                                    .earlier_notes = &earlier->notes}};
    if (arena_run(&arena, run_task, &running) != ARENA_OK) {
        running.pass.metrics = (struct prometheus_page){0};
        error_set(&running.pass.error, "out of memory");
    }
    if (kube_pause(worker->kube, 0) &&
        arena_run(&outcome->arena, keep_outcome, &running) == ARENA_OK) {
        pthread_mutex_lock(&worker->lock);
        worker->outcome = outcome;
        pthread_mutex_unlock(&worker->lock);
        outcome = earlier;
    }
    arena_release(&outcome->arena);
    arena_release(&arena);
    snapshot_release(policy);
    snapshot_release(registration);

    bool failing = !running.finished || running.pass.failures > 0;
    if (worker->failing && !failing)
        log_message(LOG_INFO, "%s: working again", worker->task->name);
    worker->writes += running.pass.writes;
    worker->failing = failing;
    if (!failing)
        worker->last_success = time(NULL);
    if (running.finished)
        worker->ready = true;
    return running.pass.next_in;
}

bool worker_run_once(struct worker *worker)
{
    for (int passes = 0; passes < ONCE_PASSES_MAX; passes++)
        if (run_pass(worker) > 0 || worker->failing)
            return !worker->failing;
    log_message(LOG_ERROR, "%s: something else keeps changing the same objects",
                worker->task->name);
    return false;
}

static void await_wake(struct worker *worker, double seconds)
{
    double until = clock_seconds() + seconds;
    struct timespec deadline = {(time_t)until, (long)((until - (double)(time_t)until) * 1e9)};
    sem_clockwait(&worker->wake, CLOCK_MONOTONIC, &deadline);
    while (sem_trywait(&worker->wake) == 0)
        continue;
}

static void *work(void *context)
{
    struct worker *worker = context;
    for (unsigned failures = 0; kube_pause(worker->kube, 0);) {
        double started = clock_seconds();
        double next_in = run_pass(worker);

        /* Changes that come in a stream share a pass, and a long pass earns a long rest. */
        double took = clock_seconds() - started;
        double rest = took < REST_SECONDS_MIN   ? REST_SECONDS_MIN
                      : took > REST_SECONDS_MAX ? REST_SECONDS_MAX
                                                : took;
        failures = worker->failing ? failures + 1 : 0;
        double retry_in = kube_back_off(failures) + took * failures;
        if (failures > 0 && (retry_in < next_in || next_in == 0))
            next_in = retry_in;
        if (kube_pause(worker->kube, rest))
            await_wake(worker, next_in > rest ? next_in - rest : 0);
    }
    return NULL;
}

bool worker_open(struct worker *worker, struct error *error)
{
    sem_init(&worker->wake, 0, 0);
    pthread_mutex_init(&worker->lock, NULL);
    worker->outcomes[0] = worker->outcomes[1] =
        (struct outcome){.arena.limit = PASS_MEMORY_MAX, .metrics = ""};
    worker->outcome = worker->outcomes;
    return (worker->kube = kube_new(worker->config, KUBE_TIMEOUT_SECONDS, error)) != NULL;
}

bool worker_start(struct worker *worker, struct error *error)
{
    struct list targets = {0};
    if (worker->task->follows)
        targets = worker->task->follows(worker->settings);
    worker->started =
        followers_start(&worker->followers, &targets, worker->config, &worker->wake, error) &&
        thread_start(&worker->thread, work, worker, error);
    return worker->started;
}

void worker_wake(struct worker *worker)
{
    sem_post(&worker->wake);
}

struct copying {
    struct worker *worker;
    struct buffer *text;
};

static void copy_metrics(void *context)
{
    struct copying *copying = context;
    buffer_add(copying->text, copying->worker->outcome->metrics);
}

static void unlock(void *context)
{
    pthread_mutex_unlock(&((struct copying *)context)->worker->lock);
}

void worker_add_metrics(struct worker *worker, struct buffer *text)
{
    pthread_mutex_lock(&worker->lock);
    arena_guard(copy_metrics, unlock, &(struct copying){worker, text});
}

void worker_close(struct worker *worker)
{
    followers_stop(&worker->followers);
    kube_stop(worker->kube);
    if (worker->started) {
        worker_wake(worker);
        pthread_join(worker->thread, NULL);
    }
    kube_free(worker->kube);
    arena_release(&worker->outcomes[0].arena);
    arena_release(&worker->outcomes[1].arena);
}
