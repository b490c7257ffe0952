/* Prometheus metrics. Any thread may count. Zero is empty. */
#ifndef GPUGATE_WEBHOOK_METRICS_H
#define GPUGATE_WEBHOOK_METRICS_H

#include <pthread.h>

#include "admission/decide.h"
#include "webhook/outcome.h"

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
    uint64_t reviews[WEBHOOK_COUNT][OUTCOME_COUNT];
    uint64_t latencies[WEBHOOK_COUNT][LATENCY_BUCKETS + 1];
    double latency_sums[WEBHOOK_COUNT];
    uint64_t reloads[RELOAD_KINDS][2]; /* failures, successes */
    bool reload_failing[RELOAD_KINDS];
    struct family violations;
    struct family applied;
    struct family skipped;
};

/* What is read at the time of a scrape. */
struct gauges {
    const char *policy_digest;
    time_t certificate_expiry;
    size_t connections;
};

void metrics_init(struct metrics *metrics);
void metrics_free(struct metrics *metrics);

void metrics_count_review(struct metrics *metrics, enum webhook webhook, enum outcome outcome,
                          double seconds);
void metrics_count_reload(struct metrics *metrics, enum reload_kind kind, bool succeeded);
void metrics_clear_reload_failure(struct metrics *metrics, enum reload_kind kind);

/* These two need a running arena. */
void metrics_count_decision(struct metrics *metrics, const struct request *request,
                            const struct decision *decision);
const char *metrics_render(struct metrics *metrics, const struct gauges *gauges);

#endif
