/* libyaml's events, from a stream or from bytes, with its errors put into gpugate's words. */
#pragma once

#include <yaml.h>

#include "codec/source.h"

/* Set the first three, and `stream` or else `bytes` and `length`. */
struct yaml_events {
    const char *file;
    size_t first_line;
    struct error *error;
    struct source *stream;
    const char *bytes;
    size_t length;

    yaml_event_t event;
    yaml_parser_t parser;
    size_t last_line; /* that libyaml was given, and whose encoding it checked at once */
};

/* libyaml's memory is not the arena's, so open it under arena_guard. */
void yaml_events_open(struct yaml_events *events);
void yaml_events_close(struct yaml_events *events);

/* Replaces `event` by the next. */
bool yaml_events_advance(struct yaml_events *events);
