#include "webhook/metrics.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/log.h"

#define LABEL_MAX 100 /* bytes */
#define OTHER "_other"

const char *const reload_kind_names[RELOAD_KINDS] = {"policy", "certificate"};

static const double bucket_bounds[LATENCY_BUCKETS] = {
    0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5,
};

struct series {
    const char *labels;
    uint64_t count;
    char storage[];
};

void metrics_init(struct metrics *metrics)
{
    *metrics = (struct metrics){0};
    pthread_mutex_init(&metrics->lock, NULL);
}

void metrics_free(struct metrics *metrics)
{
    tdestroy(metrics->violations.tree, free);
    tdestroy(metrics->applied.tree, free);
    tdestroy(metrics->skipped.tree, free);
}

void metrics_count_review(struct metrics *metrics, enum webhook webhook, enum outcome outcome,
                          double seconds)
{
    size_t bucket = 0;
    while (bucket < LATENCY_BUCKETS && seconds > bucket_bounds[bucket])
        bucket++;
    pthread_mutex_lock(&metrics->lock);
    metrics->reviews[webhook][outcome]++;
    metrics->latencies[webhook][bucket]++;
    metrics->latency_sums[webhook] += seconds;
    pthread_mutex_unlock(&metrics->lock);
}

void metrics_count_reload(struct metrics *metrics, enum reload_kind kind, bool succeeded)
{
    pthread_mutex_lock(&metrics->lock);
    metrics->reloads[kind][succeeded]++;
    metrics->reload_failing[kind] = !succeeded;
    pthread_mutex_unlock(&metrics->lock);
}

void metrics_clear_reload_failure(struct metrics *metrics, enum reload_kind kind)
{
    pthread_mutex_lock(&metrics->lock);
    metrics->reload_failing[kind] = false;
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
    struct buffer labels = {0};
    buffer_add(&labels, start);
    for (value = text_escape(value, LABEL_MAX); *value; value++) {
        size_t plain = strcspn(value, "\"\\");
        buffer_append(&labels, value, plain);
        value += plain;
        if (!*value)
            break;
        buffer_format(&labels, "\\%c", *value);
    }
    if (!increment(metrics, family, buffer_text(&labels), METRIC_SERIES_MAX))
        increment(metrics, family, text_format("%s" OTHER, start), SIZE_MAX);
}

void metrics_count_decision(struct metrics *metrics, const struct request *request,
                            const struct decision *decision)
{
    /* A workload's violations are counted when its pods come. */
    if (request->kind != kind_pod)
        return;
    LIST_EACH (const char, name, &decision->mutation.profiles)
        count_series(metrics, &metrics->applied, "profile=\"", name);
    LIST_EACH (const char, name, &decision->mutation.skipped)
        count_series(metrics, &metrics->skipped, "profile=\"", name);
    LIST_EACH (const struct violation, violation, &decision->judgement.violations) {
        struct arena_mark mark = arena_mark();
        const char *start = text_format("rule=\"%s\",mode=\"%s\",namespace=\"",
                                        rule_names[violation->rule], mode_names[violation->mode]);
        count_series(metrics, &metrics->violations, start, request->namespace);
        arena_rewind(mark);
    }
}

struct page {
    struct metrics *metrics;
    struct buffer text;
    const char *name; /* of the metric being written */
};

static void begin(struct page *page, const char *name, const char *type, const char *help)
{
    page->name = name;
    buffer_format(&page->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void sample(struct page *page, const char *labels, uint64_t value)
{
    buffer_format(&page->text, "%s%s %" PRIu64 "\n", page->name, labels, value);
}

static void write_series(const void *node, VISIT visit, void *page)
{
    const struct series *series = *(struct series *const *)node;
    if (visit == postorder || visit == leaf)
        sample(page, text_format("{%s\"}", series->labels), series->count);
}

static void write_latencies(struct page *page, enum webhook webhook)
{
    const char *name = webhook_names[webhook];
    uint64_t total = 0;
    for (size_t i = 0; i <= LATENCY_BUCKETS; i++) {
        const char *bound = i < LATENCY_BUCKETS ? text_format("%g", bucket_bounds[i]) : "+Inf";
        total += page->metrics->latencies[webhook][i];
        sample(page, text_format("_bucket{webhook=\"%s\",le=\"%s\"}", name, bound), total);
    }
    buffer_format(&page->text, "%s_sum{webhook=\"%s\"} %.6f\n", page->name, name,
                  page->metrics->latency_sums[webhook]);
    sample(page, text_format("_count{webhook=\"%s\"}", name), total);
}

static void write_counters(void *context)
{
    struct page *page = context;
    const struct metrics *metrics = page->metrics;

    begin(page, "gpugate_reviews_total", "counter", "Reviews answered.");
    for (enum webhook webhook = 0; webhook < WEBHOOK_COUNT; webhook++)
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            sample(page,
                   text_format("{webhook=\"%s\",decision=\"%s\"}", webhook_names[webhook],
                               outcome_names[outcome]),
                   metrics->reviews[webhook][outcome]);
    begin(page, "gpugate_review_duration_seconds", "histogram",
          "Time from a review's headers until its answer is ready.");
    for (enum webhook webhook = 0; webhook < WEBHOOK_COUNT; webhook++)
        write_latencies(page, webhook);

    begin(page, "gpugate_violations_total", "counter", "Violations by pods that no grant covered.");
    twalk_r(metrics->violations.tree, write_series, page);
    begin(page, "gpugate_profiles_applied_total", "counter",
          "Mutations in which a profile applied.");
    twalk_r(metrics->applied.tree, write_series, page);
    begin(page, "gpugate_profiles_skipped_total", "counter",
          "Mutations in which a profile matched and was skipped.");
    twalk_r(metrics->skipped.tree, write_series, page);

    begin(page, "gpugate_reloads_total", "counter", "Attempts to load changed files.");
    for (enum reload_kind kind = 0; kind < RELOAD_KINDS; kind++)
        for (size_t succeeded = 0; succeeded < 2; succeeded++)
            sample(page,
                   text_format("{kind=\"%s\",result=\"%s\"}", reload_kind_names[kind],
                               succeeded ? "success" : "failure"),
                   metrics->reloads[kind][succeeded]);
    begin(page, "gpugate_last_reload_successful", "gauge",
          "0 while the files are bad and an older version is in force.");
    for (enum reload_kind kind = 0; kind < RELOAD_KINDS; kind++)
        sample(page, text_format("{kind=\"%s\"}", reload_kind_names[kind]),
               !metrics->reload_failing[kind]);
}

static void unlock(void *context)
{
    pthread_mutex_unlock(&((struct page *)context)->metrics->lock);
}

const char *metrics_render(struct metrics *metrics, const struct gauges *gauges)
{
    struct page page = {.metrics = metrics};
    pthread_mutex_lock(&metrics->lock);
    arena_guard(write_counters, unlock, &page);

    begin(&page, "gpugate_certificate_expiry_timestamp_seconds", "gauge",
          "When the serving certificate expires.");
    sample(&page, "", (uint64_t)gauges->certificate_expiry);
    begin(&page, "gpugate_open_connections", "gauge", "Open connections to the HTTPS port.");
    sample(&page, "", gauges->connections);
    begin(&page, "gpugate_log_lines_dropped_total", "counter",
          "Log lines lost because standard error was full or closed.");
    sample(&page, "", log_dropped());
    begin(&page, "gpugate_policy_info", "gauge", "The digest of the policy in force.");
    sample(&page, text_format("{digest=\"%s\"}", gauges->policy_digest), 1);
    begin(&page, "gpugate_build_info", "gauge", "The version that is running.");
    sample(&page, "{version=\"" GPUGATE_VERSION "\"}", 1);
    return buffer_text(&page.text);
}
