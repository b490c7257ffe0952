#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/thread.h"

#define BATCH_SIZE (256 * KIB)
#define BATCH_PAUSE_NS 5000000
#define LINE_USUAL_SIZE 512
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

enum log_level log_level_named(const char *name)
{
    enum log_level level = 0;
    while (!text_is(log_level_names[level], name))
        level++;
    return level;
}

bool log_start(enum log_level least, struct error *error)
{
    queue.least = least;
    return thread_start(&queue.writer, write_batches, NULL, error);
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

/* Formatting a date costs more than the rest of a line, so each thread does it once a second. */
static void add_time(struct buffer *line)
{
    static _Thread_local time_t second;
    static _Thread_local char text[32];
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != second)
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S.", gmtime_r(&now.tv_sec, &parts));
    second = now.tv_sec;
    buffer_add(line, text);
    long ms = now.tv_nsec / 1000000;
    char digits[] = {(char)('0' + ms / 100), (char)('0' + ms / 10 % 10), (char)('0' + ms % 10)};
    buffer_append(line, digits, sizeof digits);
}

struct buffer log_begin(enum log_level level, const char *message)
{
    struct buffer line = {0};
    buffer_grow(&line, LINE_USUAL_SIZE);
    buffer_add(&line, "{\"time\":\"");
    add_time(&line);
    buffer_add(&line, "Z\",\"level\":\"");
    buffer_add(&line, log_level_names[level]);
    buffer_add(&line, "\",\"msg\":");
    buffer_add_json_text(&line, message);
    return line;
}

void log_end(const struct buffer *line)
{
    pthread_mutex_lock(&queue.lock);
    if (line->length + 2 <= BATCH_SIZE - queue.length) {
        char *end = mempcpy(batches[queue.filling] + queue.length, line->bytes, line->length);
        end[0] = '}';
        end[1] = '\n';
        queue.length += line->length + 2;
        pthread_cond_signal(&queue.wake);
    } else {
        queue.dropped++;
    }
    pthread_mutex_unlock(&queue.lock);
}

void log_fields(enum log_level level, const char *message, json_t *fields)
{
    if (!log_wants(level))
        return;
    struct buffer line = log_begin(level, message);
    if (json_object_size(fields) > 0) {
        const char *object = json_to_line(fields);
        buffer_add(&line, ",");
        buffer_append(&line, object + 1, strlen(object) - 2);
    }
    log_end(&line);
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
