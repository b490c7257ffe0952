#include "http/connections.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"

/* A handshake and a request line come in a few bursts. Bytes at this many sweeps are a trickle. */
#define BURSTS_MAX 4

void connections_init(struct connections *connections, size_t limit)
{
    *connections = (struct connections){.limit = limit};
    pthread_mutex_init(&connections->lock, NULL);
    TAILQ_INIT(&connections->fresh.head);
    TAILQ_INIT(&connections->used.head);
}

static void dequeue(struct connection *connection)
{
    if (!connection->queue)
        return;
    TAILQ_REMOVE(&connection->queue->head, connection, link);
    connection->queue->count--;
    connection->queue = NULL;
}

static void enqueue(struct connection_queue *queue, struct connection *connection, double seconds)
{
    TAILQ_INSERT_TAIL(&queue->head, connection, link);
    queue->count++;
    connection->queue = queue;
    connection->deadline = clock_seconds() + seconds;
    connection->bursts = 0;
}

/* The connection's own thread then finds it ended, and closes it. */
static void cut_off(struct connection *connection)
{
    shutdown(connection->descriptor, SHUT_RDWR);
    dequeue(connection);
}

/* Those that have never finished a request go first, but some are spared: any client starts so. */
static void trim(struct connections *connections, size_t limit)
{
    while (connections_open(connections) > limit) {
        bool fresh = connections->fresh.count > limit / 4 || connections->used.count == 0;
        cut_off(TAILQ_FIRST(fresh ? &connections->fresh.head : &connections->used.head));
    }
}

struct connection *connections_add(struct connections *connections, int descriptor)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        shutdown(descriptor, SHUT_RDWR);
        return NULL;
    }
    connection->descriptor = descriptor;
    pthread_mutex_lock(&connections->lock);
    trim(connections, connections->limit - 1);
    enqueue(&connections->fresh, connection, IDLE_SECONDS);
    pthread_mutex_unlock(&connections->lock);
    return connection;
}

void connections_remove(struct connections *connections, struct connection *connection)
{
    if (!connection)
        return;
    pthread_mutex_lock(&connections->lock);
    connections->busy -= connection->busy;
    dequeue(connection);
    pthread_mutex_unlock(&connections->lock);
    free(connection);
}

void connections_set_busy(struct connections *connections, struct connection *connection, bool busy)
{
    if (!connection)
        return;
    pthread_mutex_lock(&connections->lock);
    connections->busy += (size_t)busy - connection->busy;
    connection->busy = busy;
    struct connection_queue *queue = connection->queue;
    if (queue) {
        dequeue(connection);
        enqueue(busy ? queue : &connections->used, connection,
                busy ? REQUEST_SECONDS : IDLE_SECONDS);
    }
    pthread_mutex_unlock(&connections->lock);
}

/* libmicrohttpd says nothing until a request's first line is whole, so the kernel is asked. */
static bool has_received(const struct connection *connection, unsigned interval_ms)
{
    struct tcp_info info = {0};
    socklen_t length = sizeof info;
    return getsockopt(connection->descriptor, IPPROTO_TCP, TCP_INFO, &info, &length) == 0 &&
           info.tcpi_last_data_recv < interval_ms;
}

static void sweep_queue(struct connection_queue *queue, unsigned interval_ms)
{
    double now = clock_seconds();
    struct connection *next = NULL;
    for (struct connection *each = TAILQ_FIRST(&queue->head); each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (now > each->deadline)
            cut_off(each);
        else if (each->deadline > now + REQUEST_SECONDS && has_received(each, interval_ms) &&
                 ++each->bursts == BURSTS_MAX)
            each->deadline = now + REQUEST_SECONDS;
    }
}

void connections_sweep(struct connections *connections, size_t limit, unsigned interval_ms)
{
    pthread_mutex_lock(&connections->lock);
    connections->limit = limit;
    trim(connections, limit);
    sweep_queue(&connections->fresh, interval_ms);
    sweep_queue(&connections->used, interval_ms);
    pthread_mutex_unlock(&connections->lock);
}
