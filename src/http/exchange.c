#include "http/exchange.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "tls/certificate.h"

#define TEXT_TYPE "text/plain; charset=utf-8"

/* A body is read to its end even when the answer is known, because closing on unread bytes resets
 * the connection and the client loses the answer. Not so one that is announced larger than this. */
#define DISCARD_MAX (4 * UPLOAD_SIZE_MAX)

void http_reject(struct http_exchange *exchange, unsigned status, const char *why)
{
    exchange->status = status;
    error_set(&exchange->problem, "%s", why);
}

static void keep_or_reject(struct http_exchange *exchange, struct upload *upload)
{
    upload_keep(upload);
    if (upload->state == UPLOAD_NO_ROOM) {
        http_reject(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                    "too many large bodies at once; try again");
    } else if (upload->state == UPLOAD_TOO_LARGE) {
        exchange->status = MHD_HTTP_CONTENT_TOO_LARGE;
        error_set(&exchange->problem, "the body is larger than the limit of %zu MiB",
                  UPLOAD_SIZE_MAX / MIB);
    }
}

void http_reply(struct http_exchange *exchange, const char *type, const char *text)
{
    exchange->status = MHD_HTTP_OK;
    exchange->reply_type = type;
    exchange->reply.announced = strlen(text);
    upload_append(&exchange->reply, text, exchange->reply.announced);
    keep_or_reject(exchange, &exchange->reply);
}

void http_reply_ok(struct http_exchange *exchange)
{
    http_reply(exchange, TEXT_TYPE, "ok\n");
}

void http_wait(struct http_exchange *exchange)
{
    exchange->has_waited = true;
    MHD_suspend_connection(exchange->http);
}

void http_resume(struct http_exchange *exchange)
{
    MHD_resume_connection(exchange->http);
}

static ssize_t read_reply(void *reply, uint64_t position, char *bytes, size_t size)
{
    size_t count = upload_read(reply, position, bytes, size);
    return count ? (ssize_t)count : MHD_CONTENT_READER_END_WITH_ERROR;
}

/* A reply that holds a share is handed over in pieces, so that a client that stops taking it can
 * lose the share. */
static struct MHD_Response *make_response(struct http_exchange *exchange)
{
    struct upload *reply = &exchange->reply;
    if (exchange->status != MHD_HTTP_OK) {
        char *text = exchange->problem.text;
        size_t length = strlen(text);
        text[length] = '\n';
        return MHD_create_response_from_buffer(length + 1, text, MHD_RESPMEM_PERSISTENT);
    }
    if (reply->length > UPLOAD_SMALL_MAX)
        return MHD_create_response_from_callback(reply->length, UPLOAD_STEP, read_reply, reply,
                                                 NULL);
    return MHD_create_response_from_buffer(reply->length, reply->bytes, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result respond(struct http_exchange *exchange)
{
    bool fine = exchange->status == MHD_HTTP_OK;
    struct MHD_Response *response = make_response(exchange);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            fine ? exchange->reply_type : TEXT_TYPE);
    if (exchange->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW,
                                exchange->route->body_type ? "POST" : "GET, HEAD");
    /* The API server tries again only if it is given this header. */
    if (exchange->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    if (exchange->site->closing)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    enum MHD_Result queued = MHD_queue_response(exchange->http, exchange->status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result answer(struct http_exchange *exchange)
{
    if (!exchange->status)
        keep_or_reject(exchange, &exchange->body);
    if (!exchange->status || exchange->route->body_type)
        exchange->route->handle(exchange);
    if (!exchange->status)
        return MHD_YES;
    upload_release(&exchange->body);
    exchange->has_responded = true;
    return respond(exchange);
}

static const char *header(const struct http_exchange *exchange, const char *name)
{
    const char *value = MHD_lookup_connection_value(exchange->http, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static bool has_type(const struct http_exchange *exchange, const char *wanted)
{
    const char *type = header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE);
    size_t length = strcspn(type, "; \t");
    return length == strlen(wanted) && strncasecmp(type, wanted, length) == 0;
}

static bool client_is_trusted(struct MHD_Connection *http)
{
    struct connection *connection = connection_of(http);
    if (connection && !connection->client_trusted)
        connection->client_trusted = certificate_peer_is_trusted(
            MHD_get_connection_info(http, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
    return connection && connection->client_trusted;
}

static void check_headers(struct http_exchange *exchange, const char *method)
{
    const struct http_route *route = exchange->route;
    const char *type = route->body_type;
    if (!route->path) {
        http_reject(exchange, MHD_HTTP_NOT_FOUND, "no such path; there are");
        for (route = exchange->site->routes; route->path; route++)
            error_set(&exchange->problem, "%s %s", exchange->problem.text, route->path);
    } else if (type ? !text_is(method, "POST")
                    : !text_is(method, "GET") && !text_is(method, "HEAD")) {
        http_reject(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
                    type ? "this path takes POST" : "this path takes GET");
    } else if (type && exchange->site->client_authority && !client_is_trusted(exchange->http)) {
        http_reject(exchange, MHD_HTTP_FORBIDDEN,
                    "this path needs a client certificate from the authority in --client-ca");
    } else if (type && !has_type(exchange, type)) {
        exchange->status = MHD_HTTP_UNSUPPORTED_MEDIA_TYPE;
        error_set(&exchange->problem, "Content-Type must be %s", type);
    }
}

static enum MHD_Result begin(struct http_exchange *exchange, const char *path, const char *method)
{
    while (exchange->route->path && !text_is(exchange->route->path, path))
        exchange->route++;
    check_headers(exchange, method);

    size_t announced = strtoull(header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH), NULL, 10);
    exchange->body.announced = announced;
    if (announced > UPLOAD_SIZE_MAX)
        exchange->body.state = UPLOAD_TOO_LARGE;
    bool unwanted = exchange->status || announced > UPLOAD_SIZE_MAX;
    if (unwanted && (announced > DISCARD_MAX || *header(exchange, MHD_HTTP_HEADER_EXPECT)))
        return answer(exchange);
    return MHD_YES;
}

enum MHD_Result exchange_handle(void *site, struct MHD_Connection *http, const char *path,
                                const char *method, const char *version, const char *data,
                                size_t *size, void **slot)
{
    struct http_exchange *exchange = *slot;
    struct http_site *served = site;
    (void)version;
    if (!exchange) {
        if (!(*slot = exchange = malloc(sizeof *exchange)))
            return MHD_NO;
        struct upload empty = {&served->pools, .moved = served->pools.moves};
        *exchange = (struct http_exchange){served,        served->routes, clock_seconds(),
                                           .body = empty, .http = http,   .reply = empty};
        return begin(exchange, path, method);
    }
    /* Once it is stopping, libmicrohttpd drops a response, reports success and may ask again. */
    if (exchange->has_responded)
        return MHD_NO;
    if (*size == 0)
        return answer(exchange);
    if (!exchange->status && exchange->route->body_type)
        upload_append(&exchange->body, data, *size);
    *size = 0;
    return MHD_YES;
}

void exchange_free(struct http_exchange *exchange)
{
    if (exchange) {
        upload_release(&exchange->body);
        upload_release(&exchange->reply);
    }
    free(exchange);
}
