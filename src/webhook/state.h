/* What the server's threads share. */
#ifndef GPUGATE_WEBHOOK_STATE_H
#define GPUGATE_WEBHOOK_STATE_H

#include "http/connections.h"
#include "http/listener.h"
#include "http/upload.h"
#include "webhook/file_watch.h"
#include "webhook/metrics.h"

/* Only one review at a time may take more memory than this. */
#define REVIEW_MEMORY_ORDINARY (4 * MIB)

struct server;

/* The HTTPS port, or the plain one for metrics. */
struct port {
    struct server *server;
    bool secure;
    struct listener listener;
    struct connections connections;
    struct handshakes handshakes; /* if it is secure */
    struct MHD_Daemon *daemon;    /* NULL unless it is serving */
};

struct server {
    struct watch watches[RELOAD_KINDS];
    const char *client_authority; /* PEM, or NULL if clients need no certificate */
    struct port https;
    struct port plain;
    struct metrics metrics;
    struct upload_pools uploads;
    struct arena_gate large_review;
    atomic_bool draining;
};

#endif
