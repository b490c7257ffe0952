/* With epoll, libmicrohttpd retries a TLS handshake in a tight loop for as long as the client's
 * next bytes are awaited, so half a ClientHello would occupy a whole CPU. Such a connection is
 * therefore suspended, and a thread resumes it when its socket has something to read. */
#pragma once

#include <gnutls/gnutls.h>
#include <microhttpd.h>
#include <pthread.h>
#include <sys/queue.h>

#include "base/error.h"

struct handshake {
    struct handshakes *all;
    struct MHD_Connection *http;
    int descriptor;
    bool finished;
    bool suspended;
    TAILQ_ENTRY(handshake) link;
};

struct handshakes {
    pthread_mutex_t lock;
    pthread_t thread;
    int events;
    int stop_signal;
    bool stopped;
    TAILQ_HEAD(, handshake) suspended;
};

bool handshakes_start(struct handshakes *handshakes, struct error *error);

/* Resumes every connection, as libmicrohttpd needs before it stops. */
void handshakes_stop(struct handshakes *handshakes);

/* For a new connection. `handshake` must last as long as the connection does. */
void handshakes_follow(struct handshakes *handshakes, struct handshake *handshake,
                       struct MHD_Connection *http);
