/* What each path answers. The sites' context is a struct service. */
#pragma once

#include "http/server.h"
#include "webhook/namespace_watch.h"
#include "webhook/reload.h"

/* Only one review at a time may take more memory than this. */
#define REVIEW_MEMORY_ORDINARY (4 * MIB)

/* What the server's threads share. */
struct service {
    struct file_watch files[RELOAD_KINDS];
    struct namespace_watch *namespaces; /* NULL unless they are watched */
    struct webhook_options options;
    double settled_at; /* by clock_seconds */
    struct http_server https;
    struct http_server plain;
    struct metrics metrics;
    struct arena_gate large_review;
};

extern const struct http_route routes_https[], routes_plain[];
