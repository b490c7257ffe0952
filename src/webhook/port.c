#include "webhook/port.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/log.h"
#include "tls/certificate.h"
#include "webhook/routes.h"

#define TLS_PRIORITIES "SECURE128:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:-DHE-RSA:-MAC-ALL:+AEAD"

/* libmicrohttpd's buffer for each connection, which also bounds a request's headers. */
#define CONNECTION_MEMORY (16 * KIB)

/* Descriptors that are not connections: listeners, two for each thread, files being reloaded. */
#define DESCRIPTORS_RESERVED 32
#define CONNECTIONS_MIN 4

/* GnuTLS passes its certificate callback no context. */
static struct watch *served_certificate;

static size_t connection_limit(const struct port *port)
{
    struct rlimit descriptors = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    rlim_t spare = descriptors.rlim_cur > DESCRIPTORS_RESERVED
                       ? descriptors.rlim_cur - DESCRIPTORS_RESERVED
                       : 0;
    rlim_t share = port->secure ? spare - spare / 16 : spare / 16;
    size_t most = port->secure ? HTTPS_CONNECTIONS_MAX : PLAIN_CONNECTIONS_MAX;
    return share < CONNECTIONS_MIN ? CONNECTIONS_MIN : share < most ? (size_t)share : most;
}

static int supply_certificate(gnutls_session_t session, const struct gnutls_cert_retr_st *request,
                              gnutls_pcert_st **chain, unsigned *chain_length,
                              gnutls_ocsp_data_st **ocsp, unsigned *ocsp_length,
                              gnutls_privkey_t *key, unsigned *flags)
{
    (void)session;
    (void)request;
    *ocsp = NULL;
    *ocsp_length = 0;
    *flags = GNUTLS_CERT_RETR_DEINIT_ALL;
    struct version *version = watch_acquire(served_certificate);
    int status = certificate_copy(version->value, chain, chain_length, key);
    watch_release(version);
    return status < 0 ? -1 : 0;
}

static void track_connection(void *context, struct MHD_Connection *http, void **connection,
                             enum MHD_ConnectionNotificationCode event)
{
    struct port *port = context;
    if (event != MHD_CONNECTION_NOTIFY_STARTED) {
        connections_remove(&port->connections, *connection);
        *connection = NULL;
        return;
    }
    int descriptor = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct connection *added = connections_add(&port->connections, descriptor);
    if (added && port->secure)
        handshakes_follow(&port->handshakes, &added->handshake, http);
    *connection = added;
}

/* libmicrohttpd calls this as soon as a request's first line is whole. */
static void *track_request(void *context, const char *uri, struct MHD_Connection *http)
{
    (void)uri;
    connections_begin_request(&((struct port *)context)->connections, routes_connection(http));
    return NULL;
}

static void log_library(void *context, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Mostly about clients that hang up, as OpenShift's check of webhooks does every few minutes. */
static void log_library(void *context, const char *format, va_list arguments)
{
    char text[256];
    (void)context;
    vsnprintf(text, sizeof text, format, arguments);
    log_message(LOG_DEBUG, "%.*s", (int)strcspn(text, "\n"), text);
}

bool port_start(struct port *port, unsigned threads, struct error *error)
{
    const char *authority = port->server->client_authority;
    struct MHD_OptionItem options[5] = {0};
    struct MHD_OptionItem *option = options;
    if (threads > 1)
        *option++ = (struct MHD_OptionItem){MHD_OPTION_THREAD_POOL_SIZE, threads, NULL};
    if (port->secure) {
        served_certificate = &port->server->watches[RELOAD_CERTIFICATE];
        *option++ = (struct MHD_OptionItem){MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES};
        *option++ = (struct MHD_OptionItem){MHD_OPTION_HTTPS_CERT_CALLBACK2, 0,
                                            __extension__(void *) supply_certificate};
    }
    if (port->secure && authority)
        *option = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_TRUST, 0, (void *)authority};

    if (port->secure && !handshakes_start(&port->handshakes, error))
        return false;
    connections_init(&port->connections, connection_limit(port));
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC | MHD_USE_ERROR_LOG |
                     (port->secure ? MHD_USE_TLS | MHD_ALLOW_SUSPEND_RESUME : 0);
    /* The library's own limit, which it divides among the threads, is kept out of reach. */
    /* clang-format off */
    port->daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, routes_handle, port,
        MHD_OPTION_EXTERNAL_LOGGER, log_library, NULL,
        MHD_OPTION_LISTEN_SOCKET, port->listener.descriptor,
        MHD_OPTION_CONNECTION_LIMIT, 2 * HTTPS_CONNECTIONS_MAX * threads,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
        MHD_OPTION_NOTIFY_CONNECTION, track_connection, port,
        MHD_OPTION_URI_LOG_CALLBACK, track_request, port,
        MHD_OPTION_NOTIFY_COMPLETED, routes_finish, port,
        MHD_OPTION_ARRAY, options,
        MHD_OPTION_END);
    /* clang-format on */
    return port->daemon || error_set(error, "cannot serve on %s; --log-level debug shows why",
                                     port->listener.address);
}

void port_sweep(struct port *port, unsigned interval_ms)
{
    if (port->daemon)
        connections_sweep(&port->connections, connection_limit(port), interval_ms);
}

/* The port accepts until here. MHD_quiesce_daemon would end that sooner, but it races with the
 * workers to take the listener out of epoll, and the loser aborts the process. */
void port_stop(struct port *port)
{
    if (!port->daemon)
        return;
    if (port->secure)
        handshakes_stop(&port->handshakes);
    MHD_stop_daemon(port->daemon); /* closes the listener */
    port->daemon = NULL;
}
