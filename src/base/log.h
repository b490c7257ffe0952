/* JSON lines on standard error. Logging never waits: a thread of its own does the writing, and
 * lines that find its queue full are counted and dropped. */
#pragma once

#include "base/json_text.h"

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR };

/* By level, ending with NULL. */
extern const char *const log_level_names[];

/* `name` must be one of them. */
enum log_level log_level_named(const char *name);

bool log_start(enum log_level least, struct error *error);

/* Waits a moment for the queue to be written. */
void log_stop(void);

bool log_wants(enum log_level level);

/* Writes `time`, `level`, `msg` and the members of `fields`. Runs in the caller's arena. */
void log_fields(enum log_level level, const char *message, json_t *fields);

/* The same for a caller that writes the members itself, each after a comma, between these two. */
struct buffer log_begin(enum log_level level, const char *message);
void log_end(const struct buffer *line);

/* Writes a line that has no other fields. Needs no arena. */
void log_message(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

uint64_t log_dropped(void);
