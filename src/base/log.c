#include "base/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/json_text.h"
#include "base/text.h"

#define BATCH_SIZE (256 * KIB)
#define BATCH_PAUSE_NS 2000000
#define STOP_WAIT_SECONDS 1

const char *const log_level_names[] = {"debug", "info", "warn", "error", NULL};

/* Callers fill one batch while the writer empties the other. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t writer;
    enum log_level least;
    bool stopping;
    size_t filling;
    size_t length;
    atomic_uint_least64_t dropped;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

static char batches[2][BATCH_SIZE];

static void write_batch(const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = write(STDERR_FILENO, bytes, length);
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN || errno == EINTR) {
            nanosleep(&(struct timespec){.tv_nsec = BATCH_PAUSE_NS}, NULL);
        } else {
            for (size_t i = 0; i < length; i++)
                queue.dropped += bytes[i] == '\n';
            return;
        }
    }
}

static void *write_batches(void *unused)
{
    (void)unused;
    for (;;) {
        pthread_mutex_lock(&queue.lock);
        while (queue.length == 0 && !queue.stopping)
            pthread_cond_wait(&queue.wake, &queue.lock);
        const char *batch = batches[queue.filling];
        size_t length = queue.length;
        queue.filling ^= 1;
        queue.length = 0;
        pthread_mutex_unlock(&queue.lock);

        if (length == 0)
            return NULL;
        write_batch(batch, length);
        /* Under load, lines gather meanwhile and share one wake-up and one write. */
        nanosleep(&(struct timespec){.tv_nsec = BATCH_PAUSE_NS}, NULL);
    }
}

bool log_start(enum log_level least, struct error *error)
{
    queue.least = least;
    int failure = pthread_create(&queue.writer, NULL, write_batches, NULL);
    return !failure || error_set(error, "cannot start a thread: %s", strerror(failure));
}

void log_stop(void)
{
    pthread_mutex_lock(&queue.lock);
    queue.stopping = true;
    pthread_cond_signal(&queue.wake);
    pthread_mutex_unlock(&queue.lock);

    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += STOP_WAIT_SECONDS;
    pthread_timedjoin_np(queue.writer, NULL, &deadline);
}

bool log_wants(enum log_level level)
{
    return level >= queue.least;
}

uint64_t log_dropped(void)
{
    return queue.dropped;
}

static void enqueue(const char *line)
{
    size_t length = strlen(line);
    pthread_mutex_lock(&queue.lock);
    if (length < BATCH_SIZE - queue.length) {
        char *end = mempcpy(batches[queue.filling] + queue.length, line, length);
        *end = '\n';
        queue.length += length + 1;
        pthread_cond_signal(&queue.wake);
    } else {
        queue.dropped++;
    }
    pthread_mutex_unlock(&queue.lock);
}

static const char *timestamp(void)
{
    struct timespec now;
    struct tm parts;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    return text_format("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}

void log_fields(enum log_level level, const char *message, json_t *fields)
{
    if (!log_wants(level))
        return;
    json_t *line = json_object();
    member_set_text(line, "time", timestamp());
    member_set_text(line, "level", log_level_names[level]);
    member_set_text(line, "msg", message);
    json_object_update(line, fields);
    enqueue(json_to_line(line));
}

struct message {
    enum log_level level;
    char text[sizeof(struct error) + 256];
};

static void write_message(void *context)
{
    const struct message *message = context;
    log_fields(message->level, message->text, NULL);
}

void log_message(enum log_level level, const char *format, ...)
{
    if (!log_wants(level))
        return;
    struct message message = {.level = level};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);

    struct arena arena = {.limit = MIB};
    if (arena_run(&arena, write_message, &message) != ARENA_OK)
        queue.dropped++;
    arena_release(&arena);
}
