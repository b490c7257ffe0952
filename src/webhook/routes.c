#include "webhook/routes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "tls/certificate.h"

#define JSON_TYPE "application/json"
#define TEXT_TYPE "text/plain; charset=utf-8"
#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* A body is read to its end even when the answer is known, because closing on unread bytes resets
 * the connection and the client loses the answer. Not so one that is announced larger than this. */
#define DISCARD_MAX (4 * REVIEW_SIZE_MAX)
#define METRICS_MEMORY_MAX (8 * MIB)

struct exchange {
    struct server *server;
    struct MHD_Connection *http;
    const struct route *route; /* NULL if there is none for the path */
    double started;
    struct upload upload;
    struct upload reply;  /* waits for the client to take it, so it is bounded like a body */
    struct answer answer; /* a status here before the body has ended is a rejection */
};

struct route {
    const char *path;
    const char *methods; /* as the Allow header lists them */
    enum MHD_Result (*answer)(struct exchange *exchange);
    bool on_https;
    bool on_plain;
    enum webhook webhook;
};

struct connection *routes_connection(struct MHD_Connection *http)
{
    return MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static enum MHD_Result respond(struct exchange *exchange, unsigned status, const char *type,
                               const char *body)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(
        strlen(body), (void *)body,
        body == exchange->reply.bytes ? MHD_RESPMEM_PERSISTENT : MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, exchange->route->methods);
    /* The API server tries again only if it is given this header. */
    if (exchange->answer.status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    /* It would otherwise go on using this connection after the pod has left the Service. */
    if (exchange->server->draining)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    enum MHD_Result queued = MHD_queue_response(exchange->http, status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result respond_with_problem(struct exchange *exchange)
{
    char line[sizeof exchange->answer.problem.text + 1];
    snprintf(line, sizeof line, "%s\n", exchange->answer.problem.text);
    return respond(exchange, exchange->answer.status, TEXT_TYPE, line);
}

static void reject(struct exchange *exchange, unsigned status, const char *why)
{
    exchange->answer.status = status;
    error_set(&exchange->answer.problem, "%s", why);
}

static enum MHD_Result answer_health(struct exchange *exchange)
{
    return respond(exchange, MHD_HTTP_OK, TEXT_TYPE, "ok\n");
}

static enum MHD_Result answer_readiness(struct exchange *exchange)
{
    if (exchange->server->draining)
        return respond(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, TEXT_TYPE, "shutting down\n");
    return answer_health(exchange);
}

struct scrape {
    struct metrics *metrics;
    struct gauges gauges;
    const char *page;
};

static void render_metrics(void *context)
{
    struct scrape *scrape = context;
    scrape->page = metrics_render(scrape->metrics, &scrape->gauges);
}

static enum MHD_Result answer_metrics(struct exchange *exchange)
{
    struct server *server = exchange->server;
    struct version *policy = watch_acquire(&server->watches[RELOAD_POLICY]);
    struct version *certificate = watch_acquire(&server->watches[RELOAD_CERTIFICATE]);
    struct scrape scrape = {&server->metrics,
                            {((const struct policy *)policy->value)->digest,
                             ((const struct certificate *)certificate->value)->expiry,
                             connections_open(&server->https.connections)}};
    struct arena arena = {.limit = METRICS_MEMORY_MAX};
    if (arena_run(&arena, render_metrics, &scrape) != ARENA_OK)
        reject(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory");
    enum MHD_Result result = scrape.page ? respond(exchange, MHD_HTTP_OK, METRICS_TYPE, scrape.page)
                                         : respond_with_problem(exchange);
    arena_release(&arena);
    watch_release(certificate);
    watch_release(policy);
    return result;
}

static void record_decision(void *context)
{
    struct exchange *exchange = context;
    const struct answer *answer = &exchange->answer;
    outcome_log(exchange->route->webhook, answer);
    if (answer->status == MHD_HTTP_OK)
        metrics_count_decision(&exchange->server->metrics, &answer->request, &answer->decision);
}

static void reject_lost_body(struct exchange *exchange, enum upload_state state)
{
    struct answer *answer = &exchange->answer;
    if (state == UPLOAD_NO_ROOM) {
        reject(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "too many large reviews at once; try again");
    } else {
        answer->status = MHD_HTTP_CONTENT_TOO_LARGE;
        error_set(&answer->problem, "the body is larger than the limit of %zu MiB",
                  REVIEW_SIZE_MAX / MIB);
    }
}

static void keep_reply(struct exchange *exchange)
{
    struct upload *reply = &exchange->reply;
    size_t size = strlen(exchange->answer.response) + 1;
    *reply = (struct upload){&exchange->server->uploads, size};
    upload_append(reply, exchange->answer.response, size);
    if (reply->state != UPLOAD_OK)
        reject_lost_body(exchange, reply->state);
}

static enum MHD_Result answer_review(struct exchange *exchange)
{
    struct server *server = exchange->server;
    struct answer *answer = &exchange->answer;
    struct arena arena = {.limit = REVIEW_MEMORY_MAX, .gate = &server->large_review};
    struct version *policy = watch_acquire(&server->watches[RELOAD_POLICY]);
    char nothing[] = "";
    struct review review = {policy->value, exchange->route->webhook,
                            exchange->upload.bytes ? exchange->upload.bytes : nothing,
                            exchange->upload.length, time(NULL)};
    if (!answer->status && exchange->upload.state != UPLOAD_OK)
        reject_lost_body(exchange, exchange->upload.state);
    if (!answer->status)
        review_answer(&arena, &review, answer);
    upload_release(&exchange->upload);
    if (answer->status == MHD_HTTP_OK)
        keep_reply(exchange);

    /* The record has an arena of its own: a review that used all of its memory is still logged. */
    struct arena record = {.limit = REVIEW_MEMORY_ORDINARY};
    arena_run(&record, record_decision, exchange);
    arena_release(&record);
    metrics_count_review(&server->metrics, review.webhook, outcome_of(answer),
                         clock_seconds() - exchange->started);

    arena_release(&arena);
    watch_release(policy);
    return answer->status == MHD_HTTP_OK
               ? respond(exchange, MHD_HTTP_OK, JSON_TYPE, exchange->reply.bytes)
               : respond_with_problem(exchange);
}

static const struct route routes[] = {
    {"/mutate", "POST", answer_review, true, false, WEBHOOK_MUTATE},
    {"/validate", "POST", answer_review, true, false, WEBHOOK_VALIDATE},
    {"/healthz", "GET, HEAD", answer_health, true, true},
    {"/readyz", "GET, HEAD", answer_readiness, true, true},
    {"/metrics", "GET, HEAD", answer_metrics, false, true},
};

static const struct route *find_route(const struct port *port, const char *path)
{
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        if (text_is(routes[i].path, path) &&
            (port->secure ? routes[i].on_https : routes[i].on_plain))
            return &routes[i];
    return NULL;
}

static const char *header(const struct exchange *exchange, const char *name)
{
    const char *value = MHD_lookup_connection_value(exchange->http, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static bool is_json_type(const char *type)
{
    size_t length = strcspn(type, "; \t");
    return length == strlen(JSON_TYPE) && strncasecmp(type, JSON_TYPE, length) == 0;
}

static bool client_is_trusted(const struct exchange *exchange)
{
    struct connection *connection = routes_connection(exchange->http);
    if (!exchange->server->client_authority)
        return true;
    if (connection && !connection->client_trusted)
        connection->client_trusted = certificate_peer_is_trusted(
            MHD_get_connection_info(exchange->http, MHD_CONNECTION_INFO_GNUTLS_SESSION)
                ->tls_session);
    return connection && connection->client_trusted;
}

static void check_headers(struct exchange *exchange, const struct port *port, const char *method)
{
    const struct route *route = exchange->route;
    bool is_review = route && route->answer == answer_review;
    if (!route)
        reject(exchange, MHD_HTTP_NOT_FOUND,
               port->secure ? "no such path; there are /mutate, /validate, /healthz and /readyz"
                            : "no such path; there are /metrics, /healthz and /readyz");
    else if (is_review ? !text_is(method, "POST")
                       : !text_is(method, "GET") && !text_is(method, "HEAD"))
        reject(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
               is_review ? "this path takes POST" : "this path takes GET");
    else if (is_review && !client_is_trusted(exchange))
        reject(exchange, MHD_HTTP_FORBIDDEN,
               "reviews need a client certificate from the authority in --client-ca");
    else if (is_review && !is_json_type(header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE)))
        reject(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "Content-Type must be " JSON_TYPE);
}

static enum MHD_Result answer(struct exchange *exchange)
{
    const struct route *route = exchange->route;
    if (route && (route->answer == answer_review || !exchange->answer.status))
        return route->answer(exchange);
    return respond_with_problem(exchange);
}

static enum MHD_Result begin(struct port *port, struct MHD_Connection *http, const char *path,
                             const char *method, void **slot)
{
    struct exchange *exchange = malloc(sizeof *exchange);
    if (!exchange)
        return MHD_NO;
    *slot = exchange;
    *exchange = (struct exchange){port->server, http, find_route(port, path), clock_seconds(),
                                  .upload.pools = &port->server->uploads};
    check_headers(exchange, port, method);

    size_t announced = strtoull(header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH), NULL, 10);
    exchange->upload.announced = announced;
    if (announced > REVIEW_SIZE_MAX)
        exchange->upload.state = UPLOAD_TOO_LARGE;
    bool unwanted = exchange->answer.status || announced > REVIEW_SIZE_MAX;
    if (unwanted && (announced > DISCARD_MAX || *header(exchange, MHD_HTTP_HEADER_EXPECT)))
        return answer(exchange);
    return MHD_YES;
}

enum MHD_Result routes_handle(void *port, struct MHD_Connection *http, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **exchange)
{
    struct exchange *current = *exchange;
    (void)version;
    if (!current)
        return begin(port, http, path, method, exchange);
    if (*size == 0)
        return answer(current);
    if (!current->answer.status && current->route->answer == answer_review)
        upload_append(&current->upload, data, *size);
    *size = 0;
    return MHD_YES;
}

void routes_finish(void *port, struct MHD_Connection *http, void **exchange,
                   enum MHD_RequestTerminationCode how)
{
    struct exchange *current = *exchange;
    (void)how;
    connections_end_request(&((struct port *)port)->connections, routes_connection(http));
    if (current) {
        upload_release(&current->upload);
        upload_release(&current->reply);
    }
    free(current);
    *exchange = NULL;
}
