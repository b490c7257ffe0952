#include "webhook/routes.h"

#include "base/clock.h"
#include "base/log.h"
#include "tls/certificate.h"

#define JSON_TYPE "application/json"

static void answer_readiness(struct http_exchange *exchange)
{
    const struct service *service = exchange->site->context;
    if (service->https.site.closing)
        http_reject(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "shutting down");
    else if (service->namespaces && !service->namespaces->listed)
        http_reject(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                    "the namespaces have not been listed yet");
    else
        http_reply_ok(exchange);
}

struct scrape {
    struct service *service;
    const struct snapshot *policy;
    const struct snapshot *certificate;
};

static void write_metrics(void *context)
{
    struct prometheus_page *page = context;
    const struct scrape *scrape = page->context;
    const struct policy *policy = scrape->policy->value;
    const struct certificate *certificate = scrape->certificate->value;
    metrics_write(&scrape->service->metrics, page);
    if (scrape->service->namespaces)
        namespace_watch_write_metrics(scrape->service->namespaces, page);
    prometheus_single(page, "gpugate_certificate_expiry_timestamp_seconds", "gauge",
                      "When the serving certificate expires.", (double)certificate->expiry);
    prometheus_single(page, "gpugate_open_connections", "gauge",
                      "Open connections to the HTTPS port.",
                      (double)connections_open(&scrape->service->https.connections));
    prometheus_single(page, "gpugate_log_lines_dropped_total", "counter",
                      "Log lines lost because standard error was full or closed.",
                      (double)log_dropped());
    prometheus_begin(page, "gpugate_policy_info", "gauge", "The digest of the policy in force.");
    prometheus_sample(page, text_format("{digest=\"%s\"}", policy->digest), 1);
    prometheus_begin(page, "gpugate_build_info", "gauge", "The version that is running.");
    prometheus_sample(page, "{version=\"" GPUGATE_VERSION "\"}", 1);
}

static void answer_metrics(struct http_exchange *exchange)
{
    struct service *service = exchange->site->context;
    struct snapshot *policy = file_watch_acquire(&service->files[RELOAD_POLICY]);
    struct snapshot *certificate = file_watch_acquire(&service->files[RELOAD_CERTIFICATE]);
    prometheus_reply(exchange, write_metrics, &(struct scrape){service, policy, certificate});
    snapshot_release(certificate);
    snapshot_release(policy);
}

struct record {
    struct metrics *metrics;
    enum webhook webhook;
    const struct answer *answer;
};

static void record_decision(void *context)
{
    const struct record *record = context;
    review_log(record->webhook, record->answer);
    if (record->answer->status == MHD_HTTP_OK)
        metrics_count_decision(record->metrics, record->webhook, record->answer);
}

/* In an arena of its own, so that a review that used all of its memory is still logged. */
static void record_review(struct http_exchange *exchange, enum webhook webhook,
                          struct answer *answer)
{
    struct metrics *metrics = &((struct service *)exchange->site->context)->metrics;
    struct arena arena = {.limit = REVIEW_MEMORY_ORDINARY};
    answer->status = exchange->status;
    if (answer->status != MHD_HTTP_OK)
        answer->problem = exchange->problem;
    arena_run(&arena, record_decision, &(struct record){metrics, webhook, answer});
    arena_release(&arena);
    metrics_count_review(metrics, webhook, review_ending(answer),
                         clock_seconds() - exchange->started);
}

static const json_t *find_labels(void *cache, const char *namespace)
{
    return namespace_cache_labels(cache, namespace);
}

static struct review review_of(struct http_exchange *exchange, const struct policy *policy)
{
    struct service *service = exchange->site->context;
    struct review review = {policy,
                            text_is(exchange->route->path, "/mutate") ? WEBHOOK_MUTATE
                                                                      : WEBHOOK_VALIDATE,
                            exchange->body.bytes ? exchange->body.bytes : "",
                            exchange->body.length,
                            time(NULL),
                            .options = service->options};

    review.options.is_settling = exchange->started < service->settled_at;
    if (policy->uses_labels) {
        review.find_labels = find_labels;
        review.context = &service->namespaces->cache;
        review.options.labels_fault = exchange->has_waited ? exchange->problem.text : NULL;
    }
    return review;
}

/* A review that waits keeps only its body, and starts afresh with the policy then in force. */
static void answer_review(struct http_exchange *exchange)
{
    struct service *service = exchange->site->context;
    struct arena arena = {.limit = REVIEW_MEMORY_MAX, .gate = &service->large_review};
    struct snapshot *policy = file_watch_acquire(&service->files[RELOAD_POLICY]);
    struct review review = review_of(exchange, policy->value);
    struct answer answer = {0};
    if (!exchange->status) {
        review_answer(&arena, &review, &answer);
        if (answer.status == REVIEW_NEEDS_LABELS)
            namespace_fetch_await(&service->namespaces->fetcher, answer.request.facts.namespace,
                                  exchange);
        else if (answer.status == MHD_HTTP_OK)
            http_reply(exchange, JSON_TYPE, answer.response);
        else
            http_reject(exchange, answer.status, answer.problem.text);
    }
    if (exchange->status)
        record_review(exchange, review.webhook, &answer);
    arena_release(&arena);
    snapshot_release(policy);
}

const struct http_route routes_https[] = {{"/mutate", answer_review, JSON_TYPE},
                                          {"/validate", answer_review, JSON_TYPE},
                                          {"/healthz", http_reply_ok},
                                          {"/readyz", answer_readiness},
                                          {0}};

const struct http_route routes_plain[] = {
    {"/metrics", answer_metrics}, {"/healthz", http_reply_ok}, {"/readyz", answer_readiness}, {0}};
