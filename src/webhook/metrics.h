/* Prometheus metrics. Any thread may count. Initialise `lock`, and leave the rest zero. */
#pragma once

#include <pthread.h>

#include "admission/webhooks.h"
#include "http/prometheus.h"
#include "webhook/review_log.h"

/* Of each metric whose labels come from requests or policies. Later ones count under "_other". */
#define METRIC_SERIES_MAX 1000
#define LATENCY_BUCKETS 14

enum reload_kind { RELOAD_POLICY, RELOAD_CERTIFICATE, RELOAD_KINDS };

extern const char *const reload_kind_names[RELOAD_KINDS];

/* Counters by their labels. */
struct family {
    void *tree;
    size_t size;
};

struct metrics {
    pthread_mutex_t lock;
    double reviews[WEBHOOK_COUNT][REVIEW_ENDINGS];
    double latencies[WEBHOOK_COUNT][LATENCY_BUCKETS + 1];
    double latency_sums[WEBHOOK_COUNT];
    atomic_uint reloads[RELOAD_KINDS][2]; /* failures, successes */
    atomic_bool reload_failing[RELOAD_KINDS];
    struct family violations;
    struct family applied;
    struct family skipped;
    struct family grants[WEBHOOK_COUNT];
};

void metrics_free(struct metrics *metrics);

void metrics_count_review(struct metrics *metrics, enum webhook webhook, enum review_ending ending,
                          double seconds);

/* The rest need a running arena. */

/* Forgets the grants that the policy no longer has, and starts new ones at 0 if all of them fit. */
void metrics_follow_grants(struct metrics *metrics, const struct policy *policy);
void metrics_count_decision(struct metrics *metrics, enum webhook webhook,
                            const struct answer *answer);
void metrics_write(struct metrics *metrics, struct prometheus_page *page);
