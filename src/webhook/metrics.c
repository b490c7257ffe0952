#include "webhook/metrics.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define OTHER "_other"

const char *const reload_kind_names[RELOAD_KINDS] = {"policy", "certificate"};

static const double bucket_bounds[LATENCY_BUCKETS] = {
    0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5,
};

struct series {
    const char *labels;
    double count;
    char storage[];
};

void metrics_free(struct metrics *metrics)
{
    tdestroy(metrics->violations.tree, free);
    tdestroy(metrics->applied.tree, free);
    tdestroy(metrics->skipped.tree, free);
}

void metrics_count_review(struct metrics *metrics, enum webhook webhook, enum review_ending ending,
                          double seconds)
{
    size_t bucket = 0;
    while (bucket < LATENCY_BUCKETS && seconds > bucket_bounds[bucket])
        bucket++;
    pthread_mutex_lock(&metrics->lock);
    metrics->reviews[webhook][ending]++;
    metrics->latencies[webhook][bucket]++;
    metrics->latency_sums[webhook] += seconds;
    pthread_mutex_unlock(&metrics->lock);
}

static int compare_series(const void *a, const void *b)
{
    return strcmp(((const struct series *)a)->labels, ((const struct series *)b)->labels);
}

/* Fails for a new series when the family has `room` already. */
static bool increment(struct metrics *metrics, struct family *family, const char *labels,
                      size_t room)
{
    pthread_mutex_lock(&metrics->lock);
    struct series **found = tfind(&(struct series){labels}, &family->tree, compare_series);
    size_t size = strlen(labels) + 1;
    struct series *added = found || family->size >= room ? NULL : calloc(1, sizeof *added + size);
    if (added) {
        added->labels = memcpy(added->storage, labels, size);
        found = tsearch(added, &family->tree, compare_series);
        family->size += found != NULL;
        if (!found)
            free(added);
    }
    if (found)
        (*found)->count++;
    pthread_mutex_unlock(&metrics->lock);
    return found != NULL;
}

/* `start` is the labels up to the opening quote of the last one's value. */
static void count_series(struct metrics *metrics, struct family *family, const char *start,
                         const char *value)
{
    const char *labels = text_format("%s%s", start, prometheus_escape(value));
    if (!increment(metrics, family, labels, METRIC_SERIES_MAX))
        increment(metrics, family, text_format("%s" OTHER, start), SIZE_MAX);
}

void metrics_count_decision(struct metrics *metrics, const struct request *request,
                            const struct decision *decision)
{
    /* A workload's violations are counted when its pods come. */
    if (request->kind != kind_pod)
        return;
    LIST_EACH (const char, name, &decision->profiles)
        count_series(metrics, &metrics->applied, "profile=\"", name);
    LIST_EACH (const char, name, &decision->skipped)
        count_series(metrics, &metrics->skipped, "profile=\"", name);
    LIST_EACH (const struct violation, violation, &decision->violations) {
        struct arena_mark mark = arena_mark();
        const char *start = text_format("rule=\"%s\",mode=\"%s\",namespace=\"",
                                        rule_names[violation->rule], mode_names[violation->mode]);
        count_series(metrics, &metrics->violations, start, request->facts.namespace);
        arena_rewind(mark);
    }
}

struct scrape {
    struct metrics *metrics;
    struct prometheus_page *page;
};

static void write_series(const void *node, VISIT visit, void *page)
{
    const struct series *series = *(struct series *const *)node;
    if (visit == postorder || visit == leaf)
        prometheus_sample(page, text_format("{%s\"}", series->labels), series->count);
}

static void write_latencies(struct prometheus_page *page, const struct metrics *metrics,
                            enum webhook webhook)
{
    const char *name = webhook_names[webhook];
    double total = 0;
    for (size_t i = 0; i <= LATENCY_BUCKETS; i++) {
        const char *bound = i < LATENCY_BUCKETS ? text_format("%g", bucket_bounds[i]) : "+Inf";
        total += metrics->latencies[webhook][i];
        prometheus_sample(page, text_format("_bucket{webhook=\"%s\",le=\"%s\"}", name, bound),
                          total);
    }
    prometheus_sample(page, text_format("_sum{webhook=\"%s\"}", name),
                      metrics->latency_sums[webhook]);
    prometheus_sample(page, text_format("_count{webhook=\"%s\"}", name), total);
}

static void write_counters(void *context)
{
    struct prometheus_page *page = ((struct scrape *)context)->page;
    const struct metrics *metrics = ((struct scrape *)context)->metrics;

    prometheus_begin(page, "gpugate_reviews_total", "counter", "Reviews answered.");
    for (enum webhook webhook = 0; webhook < WEBHOOK_COUNT; webhook++)
        for (enum review_ending ending = 0; ending < REVIEW_ENDINGS; ending++)
            prometheus_sample(page,
                              text_format("{webhook=\"%s\",decision=\"%s\"}",
                                          webhook_names[webhook], review_ending_names[ending]),
                              metrics->reviews[webhook][ending]);
    prometheus_begin(page, "gpugate_review_duration_seconds", "histogram",
                     "Time from a review's headers until its answer is ready.");
    for (enum webhook webhook = 0; webhook < WEBHOOK_COUNT; webhook++)
        write_latencies(page, metrics, webhook);

    prometheus_begin(page, "gpugate_violations_total", "counter",
                     "Violations by pods that no grant covered.");
    twalk_r(metrics->violations.tree, write_series, page);
    prometheus_begin(page, "gpugate_profiles_applied_total", "counter",
                     "Mutations in which a profile applied.");
    twalk_r(metrics->applied.tree, write_series, page);
    prometheus_begin(page, "gpugate_profiles_skipped_total", "counter",
                     "Mutations in which a profile matched and was skipped.");
    twalk_r(metrics->skipped.tree, write_series, page);

    prometheus_begin(page, "gpugate_reloads_total", "counter", "Attempts to load changed files.");
    for (enum reload_kind kind = 0; kind < RELOAD_KINDS; kind++)
        for (size_t succeeded = 0; succeeded < 2; succeeded++)
            prometheus_sample(page,
                              text_format("{kind=\"%s\",result=\"%s\"}", reload_kind_names[kind],
                                          succeeded ? "success" : "failure"),
                              metrics->reloads[kind][succeeded]);
    prometheus_begin(page, "gpugate_last_reload_successful", "gauge",
                     "0 while the files are bad and an older version is in force.");
    for (enum reload_kind kind = 0; kind < RELOAD_KINDS; kind++)
        prometheus_sample(page, text_format("{kind=\"%s\"}", reload_kind_names[kind]),
                          !metrics->reload_failing[kind]);
}

static void unlock(void *context)
{
    pthread_mutex_unlock(&((struct scrape *)context)->metrics->lock);
}

void metrics_write(struct metrics *metrics, struct prometheus_page *page)
{
    pthread_mutex_lock(&metrics->lock);
    arena_guard(write_counters, unlock, &(struct scrape){metrics, page});
}
