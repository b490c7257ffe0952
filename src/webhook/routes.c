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

static void answer_review(struct http_exchange *exchange)
{
    enum webhook webhook =
        text_is(exchange->route->path, "/mutate") ? WEBHOOK_MUTATE : WEBHOOK_VALIDATE;
    struct service *service = exchange->site->context;
    struct arena arena = {.limit = REVIEW_MEMORY_MAX, .gate = &service->large_review};
    struct snapshot *policy = file_watch_acquire(&service->files[RELOAD_POLICY]);
    struct answer answer = {0};
    char nothing[] = "";
    struct review review = {policy->value, webhook,
                            exchange->body.bytes ? exchange->body.bytes : nothing,
                            exchange->body.length, time(NULL)};
    if (!exchange->status) {
        review_answer(&arena, &review, &answer);
        if (answer.status == MHD_HTTP_OK)
            http_reply(exchange, JSON_TYPE, answer.response);
        else
            http_reject(exchange, answer.status, answer.problem.text);
    }
    if ((answer.status = exchange->status) != MHD_HTTP_OK)
        answer.problem = exchange->problem;

    /* The record has an arena of its own: a review that used all of its memory is still logged. */
    struct arena record = {.limit = REVIEW_MEMORY_ORDINARY};
    arena_run(&record, record_decision, &(struct record){&service->metrics, webhook, &answer});
    arena_release(&record);
    metrics_count_review(&service->metrics, webhook, review_ending(&answer),
                         clock_seconds() - exchange->started);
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
