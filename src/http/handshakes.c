#include "http/handshakes.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"

/* GnuTLS would otherwise let each connection hold 128 KiB. */
#define MESSAGE_MAX 16384
#define EVENTS_MAX 64

/* Both are called with the lock held. */
static void suspend(struct handshakes *all, struct handshake *handshake)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = handshake};
    if (all->stopped || handshake->suspended ||
        epoll_ctl(all->events, EPOLL_CTL_ADD, handshake->descriptor, &event) != 0)
        return;
    handshake->suspended = true;
    TAILQ_INSERT_TAIL(&all->suspended, handshake, link);
    MHD_suspend_connection(handshake->http);
}

static void resume(struct handshakes *all, struct handshake *handshake)
{
    epoll_ctl(all->events, EPOLL_CTL_DEL, handshake->descriptor, NULL);
    handshake->suspended = false;
    TAILQ_REMOVE(&all->suspended, handshake, link);
    MHD_resume_connection(handshake->http);
}

static void *resume_when_readable(void *context)
{
    struct handshakes *all = context;
    for (bool stopped = false; !stopped;) {
        struct epoll_event events[EVENTS_MAX];
        int count = epoll_wait(all->events, events, EVENTS_MAX, -1);
        pthread_mutex_lock(&all->lock);
        for (int i = 0; i < count; i++)
            if (events[i].data.ptr)
                resume(all, events[i].data.ptr);
        stopped = all->stopped;
        while (stopped && !TAILQ_EMPTY(&all->suspended))
            resume(all, TAILQ_FIRST(&all->suspended));
        pthread_mutex_unlock(&all->lock);
    }
    return NULL;
}

bool handshakes_start(struct handshakes *handshakes, struct error *error)
{
    *handshakes = (struct handshakes){.events = epoll_create1(EPOLL_CLOEXEC),
                                      .stop_signal = eventfd(0, EFD_CLOEXEC)};
    pthread_mutex_init(&handshakes->lock, NULL);
    TAILQ_INIT(&handshakes->suspended);
    if (epoll_ctl(handshakes->events, EPOLL_CTL_ADD, handshakes->stop_signal,
                  &(struct epoll_event){.events = EPOLLIN}) != 0)
        return error_set(error, "cannot follow handshakes: %s", strerror(errno));
    return thread_start(&handshakes->thread, resume_when_readable, handshakes, error);
}

void handshakes_stop(struct handshakes *handshakes)
{
    pthread_mutex_lock(&handshakes->lock);
    handshakes->stopped = true;
    pthread_mutex_unlock(&handshakes->lock);
    eventfd_write(handshakes->stop_signal, 1);
    pthread_join(handshakes->thread, NULL);
    close(handshakes->stop_signal);
    close(handshakes->events);
}

/* Runs on the connection's own thread, as suspending requires. */
static ssize_t receive(gnutls_transport_ptr_t transport, void *bytes, size_t size)
{
    struct handshake *handshake = transport;
    ssize_t count = recv(handshake->descriptor, bytes, size, 0);
    if (count < 0 && errno == EAGAIN && !handshake->finished) {
        pthread_mutex_lock(&handshake->all->lock);
        suspend(handshake->all, handshake);
        pthread_mutex_unlock(&handshake->all->lock);
        errno = EAGAIN;
    }
    return count;
}

/* The socket never blocks, so receiving is always worth a try. */
static int may_receive(gnutls_transport_ptr_t transport, unsigned milliseconds)
{
    (void)transport;
    (void)milliseconds;
    return 1;
}

static int note_finished(gnutls_session_t session, unsigned type, unsigned when, unsigned incoming,
                         const gnutls_datum_t *message)
{
    (void)type;
    (void)when;
    (void)message;
    if (incoming)
        ((struct handshake *)gnutls_transport_get_ptr(session))->finished = true;
    return 0;
}

void handshakes_follow(struct handshakes *handshakes, struct handshake *handshake,
                       struct MHD_Connection *http)
{
    gnutls_session_t session =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    *handshake = (struct handshake){handshakes, http, gnutls_transport_get_int(session)};
    gnutls_transport_set_ptr2(session, handshake, gnutls_transport_get_ptr(session));
    gnutls_transport_set_pull_function(session, receive);
    gnutls_transport_set_pull_timeout_function(session, may_receive);
    gnutls_handshake_set_hook_function(session, GNUTLS_HANDSHAKE_FINISHED, GNUTLS_HOOK_POST,
                                       note_finished);
    gnutls_handshake_set_max_packet_length(session, MESSAGE_MAX);
}
