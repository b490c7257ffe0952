#include "http/server.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/log.h"

#define TLS_PRIORITIES "SECURE128:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:-DHE-RSA:-MAC-ALL:+AEAD"

/* libmicrohttpd's buffer for each connection, which also bounds a request's headers. */
#define CONNECTION_MEMORY (16 * KIB)

/* Descriptors that are not connections: listeners, two for each thread, files being reloaded. */
#define DESCRIPTORS_RESERVED 32
#define CONNECTIONS_MIN 4

/* GnuTLS passes its certificate callback no context. */
static struct http_server *secure_server;

static size_t connection_limit(const struct http_server *server)
{
    struct rlimit descriptors = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    rlim_t spare = descriptors.rlim_cur > DESCRIPTORS_RESERVED
                       ? descriptors.rlim_cur - DESCRIPTORS_RESERVED
                       : 0;
    rlim_t share = server->copy_certificate ? spare - spare / 16 : spare / 16;
    size_t most = server->copy_certificate ? HTTPS_CONNECTIONS_MAX : PLAIN_CONNECTIONS_MAX;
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
    return secure_server->copy_certificate(secure_server->site.context, chain, chain_length, key) <
                   0
               ? -1
               : 0;
}

static void track_connection(void *context, struct MHD_Connection *http, void **connection,
                             enum MHD_ConnectionNotificationCode event)
{
    struct http_server *server = context;
    if (event != MHD_CONNECTION_NOTIFY_STARTED) {
        connections_remove(&server->connections, *connection);
        *connection = NULL;
        return;
    }
    int descriptor = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct connection *added = connections_add(&server->connections, descriptor);
    if (added && server->copy_certificate)
        handshakes_follow(&server->handshakes, &added->handshake, http);
    *connection = added;
}

/* libmicrohttpd calls this as soon as a request's first line is whole. */
static void *track_request(void *context, const char *uri, struct MHD_Connection *http)
{
    (void)uri;
    connections_set_busy(&((struct http_server *)context)->connections, connection_of(http), true);
    return NULL;
}

static void finish_request(void *context, struct MHD_Connection *http, void **exchange,
                           enum MHD_RequestTerminationCode how)
{
    (void)how;
    connections_set_busy(&((struct http_server *)context)->connections, connection_of(http), false);
    exchange_free(*exchange);
    *exchange = NULL;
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

bool http_server_start(struct http_server *server, unsigned threads, struct error *error)
{
    const char *authority = server->site.client_authority;
    struct MHD_OptionItem options[5] = {0};
    struct MHD_OptionItem *option = options;
    if (threads > 1)
        *option++ = (struct MHD_OptionItem){MHD_OPTION_THREAD_POOL_SIZE, threads, NULL};
    if (server->copy_certificate) {
        secure_server = server;
        *option++ = (struct MHD_OptionItem){MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES};
        *option++ = (struct MHD_OptionItem){MHD_OPTION_HTTPS_CERT_CALLBACK2, 0,
                                            __extension__(void *) supply_certificate};
    }
    if (server->copy_certificate && authority)
        *option = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_TRUST, 0, (void *)authority};

    if (server->copy_certificate && !handshakes_start(&server->handshakes, error))
        return false;
    connections_init(&server->connections, connection_limit(server));
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC | MHD_USE_ERROR_LOG |
                     MHD_ALLOW_SUSPEND_RESUME | (server->copy_certificate ? MHD_USE_TLS : 0);
    /* The library's own limit, which it divides among the threads, is kept out of reach. */
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, exchange_handle, &server->site,
        MHD_OPTION_EXTERNAL_LOGGER, log_library, NULL,
        MHD_OPTION_LISTEN_SOCKET, server->listener.descriptor,
        MHD_OPTION_CONNECTION_LIMIT, 2 * HTTPS_CONNECTIONS_MAX * threads,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
        MHD_OPTION_NOTIFY_CONNECTION, track_connection, server,
        MHD_OPTION_URI_LOG_CALLBACK, track_request, server,
        MHD_OPTION_NOTIFY_COMPLETED, finish_request, server,
        MHD_OPTION_ARRAY, options,
        MHD_OPTION_END);
    /* clang-format on */
    return server->daemon || error_set(error, "cannot serve on %s; --log-level debug shows why",
                                       server->listener.address);
}

void http_server_sweep(struct http_server *server, unsigned interval_ms)
{
    if (server->daemon)
        connections_sweep(&server->connections, connection_limit(server), interval_ms);
}

/* The server accepts until here. MHD_quiesce_daemon would end that sooner, but it races with the
 * workers to take the listener out of epoll, and the loser aborts the process. */
void http_server_stop(struct http_server *server)
{
    if (!server->daemon)
        return;
    if (server->copy_certificate)
        handshakes_stop(&server->handshakes);
    MHD_stop_daemon(server->daemon); /* closes the listener */
    server->daemon = NULL;
}
