#include "control/worker.h"

#include "base/clock.h"
#include "base/thread.h"
#include "kube/follow.h"

#define PASS_MEMORY_MAX (512 * MIB)
#define FOLLOWERS_MEMORY_MAX (16 * MIB)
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
static double run_pass(struct worker *worker, const struct policy *policy)
{
    struct outcome *earlier = worker->outcome;
    struct outcome *outcome = &worker->outcomes[earlier == worker->outcomes];
    struct running_pass running = {
        worker,
        {worker->settings, policy, worker->kube, time(NULL), .earlier_notes = &earlier->notes}};
    struct arena arena = {.limit = PASS_MEMORY_MAX};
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
    struct snapshot *policy = file_watch_acquire(worker->policy);
    int passes = 1;
    while (run_pass(worker, policy->value) == 0 && !worker->failing && passes < ONCE_PASSES_MAX)
        passes++;
    snapshot_release(policy);
    if (passes == ONCE_PASSES_MAX)
        log_message(LOG_ERROR, "%s: something else keeps changing the same objects",
                    worker->task->name);
    return !worker->failing && passes < ONCE_PASSES_MAX;
}

struct follower {
    struct worker *worker;
    const struct kube_target *target;
    struct kube *kube;
    pthread_t thread;
    bool failing;
};

/* What to follow depends on the policy, so the followers last as long as it does. */
struct followers {
    struct worker *worker;
    struct snapshot *policy;
    struct arena arena;
    struct list started; /* struct follower */
    bool complete;
};

static void wake_for_list(void *context)
{
    worker_wake(((struct follower *)context)->worker);
}

static void wake_for_object(void *context, json_t *object)
{
    (void)object;
    wake_for_list(context);
}

/* While a watch is down, a pass is all that can notice a change. */
static void note_failure(void *context, const struct error *error)
{
    struct follower *follower = context;
    log_message(follower->failing ? LOG_DEBUG : LOG_WARN, "%s", error->text);
    follower->failing = true;
    worker_wake(follower->worker);
}

static void note_success(void *context)
{
    ((struct follower *)context)->failing = false;
}

static void *follow(void *context)
{
    struct follower *follower = context;
    kube_follow(follower->kube, follower->target,
                &(struct kube_follower){follower, .end_list = wake_for_list, .put = wake_for_object,
                                        .drop = wake_for_object, .confirm = note_success,
                                        .fail = note_failure});
    return NULL;
}

static void start_followers(void *context)
{
    struct followers *followers = context;
    struct worker *worker = followers->worker;
    struct list targets = {0};
    if (worker->task->follows)
        targets = worker->task->follows(worker->settings, followers->policy->value);
    LIST_EACH (const struct kube_target, target, &targets) {
        struct error error;
        struct follower *follower = ARENA_NEW(struct follower);
        list_add(&followers->started, follower);
        *follower = (struct follower){worker, target,
                                      kube_new(worker->config, KUBE_TIMEOUT_SECONDS, &error)};
        if (!follower->kube || !thread_start(&follower->thread, follow, follower, &error)) {
            kube_free(follower->kube);
            followers->started.count--;
            return;
        }
    }
    followers->complete = true;
}

static void stop_followers(struct followers *followers)
{
    LIST_EACH (struct follower, follower, &followers->started) {
        kube_stop(follower->kube);
        pthread_join(follower->thread, NULL);
        kube_free(follower->kube);
    }
    arena_release(&followers->arena);
    snapshot_release(followers->policy);
    *followers = (struct followers){followers->worker, .arena.limit = FOLLOWERS_MEMORY_MAX};
}

static void follow_policy_in_force(struct followers *followers)
{
    struct snapshot *policy = file_watch_acquire(followers->worker->policy);
    if (policy == followers->policy && followers->complete) {
        snapshot_release(policy);
        return;
    }
    stop_followers(followers);
    followers->policy = policy;
    arena_run(&followers->arena, start_followers, followers);
    if (!followers->complete)
        log_message(LOG_ERROR, "%s: no memory or threads to watch with, so changes are seen late",
                    followers->worker->task->name);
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
    struct followers followers = {worker};
    for (unsigned failures = 0; kube_pause(worker->kube, 0);) {
        follow_policy_in_force(&followers);
        double started = clock_seconds();
        double next_in = run_pass(worker, followers.policy->value);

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
    stop_followers(&followers);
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
    return worker->started = thread_start(&worker->thread, work, worker, error);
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
    kube_stop(worker->kube);
    if (worker->started) {
        worker_wake(worker);
        pthread_join(worker->thread, NULL);
    }
    kube_free(worker->kube);
    arena_release(&worker->outcomes[0].arena);
    arena_release(&worker->outcomes[1].arena);
}
