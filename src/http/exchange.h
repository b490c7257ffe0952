/* One request and its answer, as a route's handler sees them. */
#pragma once

#include "base/error.h"
#include "http/connections.h"
#include "http/upload.h"

struct http_exchange;

/* A route with a `body_type` takes POST, from trusted clients only. The others take GET and HEAD.
 * A POST's handler is also called for a request that is already rejected, so it can count it. */
struct http_route {
    const char *path;
    void (*handle)(struct http_exchange *exchange);
    const char *body_type;
};

struct http_site {
    const struct http_route *routes; /* ends with one that has no path */
    void *context;                   /* for the handlers */
    const char *client_authority;    /* PEM, or NULL to trust every client */
    atomic_bool closing;             /* while set, each answer ends its connection */
    struct upload_pools pools;
};

/* A handler runs on a worker thread, with no arena. It must reply, reject or wait. */
struct http_exchange {
    struct http_site *site;
    const struct http_route *route;
    double started;       /* by clock_seconds, when the headers were whole */
    struct upload body;   /* lasts until the handler returns with an answer */
    unsigned status;      /* 0 until there is an answer */
    struct error problem; /* if the status is not 200 */
    bool has_waited;

    struct MHD_Connection *http;
    bool has_responded;
    const char *reply_type;
    struct upload reply; /* waits for the client to take it, so it is bounded like a body */
};

/* Copies `text` as an answer with status 200, or rejects if there is no room for it. */
void http_reply(struct http_exchange *exchange, const char *type, const char *text);
void http_reject(struct http_exchange *exchange, unsigned status, const char *why);

/* A handler that says "ok". */
void http_reply_ok(struct http_exchange *exchange);

/* Frees the thread for other requests. After http_resume, which any thread may call, the handler
 * is called again. Every exchange must be resumed before the server stops. */
void http_wait(struct http_exchange *exchange);
void http_resume(struct http_exchange *exchange);

/* For http/server.c. The first is libmicrohttpd's access handler; the second accepts NULL. */
enum MHD_Result exchange_handle(void *site, struct MHD_Connection *http, const char *path,
                                const char *method, const char *version, const char *data,
                                size_t *size, void **slot);
void exchange_free(struct http_exchange *exchange);
