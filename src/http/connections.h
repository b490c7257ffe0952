/* Keeps slow and idle clients from using up a listener. libmicrohttpd's own timeout counts only
 * silence, so a byte now and then would hold a connection for ever; and at its own limit it stops
 * accepting, which would lock the API server out. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "http/handshakes.h"

/* The API server keeps idle connections for 90 s, and does not retry a request that meets one as
 * it closes. So the API server must be the one to close them. */
#define IDLE_SECONDS 120

/* For a request to arrive and its answer to be taken. */
#define REQUEST_SECONDS 10

struct connection {
    /* For the server's use. */
    struct handshake handshake;
    bool client_trusted;

    TAILQ_ENTRY(connection) link;
    struct connection_queue *queue; /* NULL once it is cut off */
    int descriptor;
    double deadline;
    bool busy;
    unsigned bursts; /* sweeps that found new bytes, though no request has begun */
};

struct connection_queue {
    TAILQ_HEAD(, connection) head; /* least recently used first */
    atomic_size_t count;
};

struct connections {
    pthread_mutex_t lock;
    size_t limit;
    atomic_size_t busy;            /* in the middle of a request */
    struct connection_queue fresh; /* no request finished yet */
    struct connection_queue used;
};

/* NULL if memory was short when it was accepted. */
static inline struct connection *connection_of(struct MHD_Connection *http)
{
    return MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void connections_init(struct connections *connections, size_t limit);

/* At the limit, cuts off another connection to make room. NULL if memory is short. */
struct connection *connections_add(struct connections *connections, int descriptor);

/* Call before the descriptor is closed. This and the next accept NULL. */
void connections_remove(struct connections *connections, struct connection *connection);
void connections_set_busy(struct connections *connections, struct connection *connection,
                          bool busy);

/* Cuts off what is overdue or over `limit`. Call every `interval_ms`. */
void connections_sweep(struct connections *connections, size_t limit, unsigned interval_ms);

static inline size_t connections_open(const struct connections *connections)
{
    return connections->fresh.count + connections->used.count;
}
