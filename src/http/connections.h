/* Keeps slow and idle clients from using up a listener. libmicrohttpd's own timeout counts only
 * silence, so a byte now and then would hold a connection for ever; and at its own limit it stops
 * accepting, which would lock the API server out. */
#ifndef GPUGATE_HTTP_CONNECTIONS_H
#define GPUGATE_HTTP_CONNECTIONS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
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
    unsigned stirrings;
};

struct connection_queue {
    TAILQ_HEAD(, connection) head; /* least recently used first */
    size_t count;
};

struct connections {
    pthread_mutex_t lock;
    size_t limit;
    size_t busy;
    struct connection_queue fresh; /* no request finished yet */
    struct connection_queue used;
};

void connections_init(struct connections *connections, size_t limit);

/* At the limit, cuts off another connection to make room. NULL if memory is short. */
struct connection *connections_add(struct connections *connections, int descriptor);

/* Call before the descriptor is closed. This and the next two accept NULL. */
void connections_remove(struct connections *connections, struct connection *connection);
void connections_begin_request(struct connections *connections, struct connection *connection);
void connections_end_request(struct connections *connections, struct connection *connection);

/* Cuts off what is overdue or over `limit`. Call every `interval_ms`. */
void connections_sweep(struct connections *connections, size_t limit, unsigned interval_ms);

size_t connections_open(struct connections *connections);
size_t connections_busy(struct connections *connections);

#endif
