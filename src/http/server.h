/* Runs libmicrohttpd on one address. */
#pragma once

#include <gnutls/abstract.h>

#include "http/exchange.h"
#include "http/listener.h"

/* Past these, the connection that was used least recently is closed to make room. */
#define HTTPS_CONNECTIONS_MAX 1200
#define PLAIN_CONNECTIONS_MAX 64

/* Set `site`, open `listener`, and leave the rest zero. For HTTPS, which only one server of a
 * process may speak, also set `copy_certificate`: it is certificate_copy for the site's context. */
struct http_server {
    struct http_site site;
    int (*copy_certificate)(void *context, gnutls_pcert_st **chain, unsigned *length,
                            gnutls_privkey_t *key);
    struct listener listener;

    struct connections connections;
    struct handshakes handshakes;
    struct MHD_Daemon *daemon; /* NULL unless it is serving */
};

bool http_server_start(struct http_server *server, unsigned threads, struct error *error);

/* Closes overdue connections; call it every `interval_ms`, which is about 500. This and the next
 * do nothing for a server that was not started. */
void http_server_sweep(struct http_server *server, unsigned interval_ms);
void http_server_stop(struct http_server *server);
