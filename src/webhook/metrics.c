#include "webhook/metrics.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define OTHER "_other"

const char *const reload_kind_names[RELOAD_KINDS] = {"policy", "certificate"};

static const double bucket_bounds[LATENCY_BUCKETS] = {
    0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5,
};

static const char *const grant_labels[WEBHOOK_COUNT] = {
    [WEBHOOK_MUTATE] = "webhook=\"mutate\",grant=\"",
    [WEBHOOK_VALIDATE] = "webhook=\"validate\",grant=\"",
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
    for (enum webhook webhook = 0; webhook < WEBHOOK_COUNT; webhook++)
        tdestroy(metrics->grants[webhook].tree, free);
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

/* With the lock held. NULL for a new series when the family has `room` already. */
static struct series *find_or_add(struct family *family, const char *labels, size_t room)
{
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
    return found ? *found : NULL;
}

static bool increment(struct metrics *metrics, struct family *family, const char *labels,
                      size_t room)
{
    pthread_mutex_lock(&metrics->lock);
    struct series *series = find_or_add(family, labels, room);
    if (series)
        series->count++;
    pthread_mutex_unlock(&metrics->lock);
    return series != NULL;
}

/* `start` is the labels up to the opening quote of the last one's value. */
static const char *labels_of(const char *start, const char *value)
{
    struct buffer labels = {0};
    buffer_add(&labels, start);
    buffer_add(&labels, prometheus_escape(value));
    return labels.bytes;
}

static void count_series(struct metrics *metrics, struct family *family, const char *start,
                         const char *value)
{
    if (!increment(metrics, family, labels_of(start, value), METRIC_SERIES_MAX))
        increment(metrics, family, labels_of(start, OTHER), SIZE_MAX);
}

void metrics_follow_grants(struct metrics *metrics, const struct policy *policy)
{
    for (enum webhook webhook = 0; webhook < WEBHOOK_COUNT; webhook++) {
        struct list wanted = {0};
        LIST_EACH (const struct grant, grant, &policy->grants)
            list_add(&wanted, labels_of(grant_labels[webhook], grant->name));
        size_t room = wanted.count <= METRIC_SERIES_MAX ? METRIC_SERIES_MAX : 0;

        pthread_mutex_lock(&metrics->lock);
        struct family old = metrics->grants[webhook];
        metrics->grants[webhook] = (struct family){0};
        LIST_EACH (const char, labels, &wanted) {
            const struct series *before = find_or_add(&old, labels, 0);
            bool used = before && before->count > 0;
            struct series *series =
                find_or_add(&metrics->grants[webhook], labels, used ? SIZE_MAX : room);
            if (series && used)
                series->count = before->count;
        }
        pthread_mutex_unlock(&metrics->lock);
        tdestroy(old.tree, free);
    }
}

void metrics_count_decision(struct metrics *metrics, enum webhook webhook,
                            const struct answer *answer)
{
    const struct request *request = &answer->request;
    const struct decision *decision = &answer->decision;
    /* A workload's violations are counted when its pods come. */
    if (request->kind != kind_pod)
        return;
    LIST_EACH (const char, name, &decision->profiles)
        count_series(metrics, &metrics->applied, "profile=\"", name);
    LIST_EACH (const char, name, &decision->skipped)
        count_series(metrics, &metrics->skipped, "profile=\"", name);
    LIST_EACH (const char, name, review_grants(webhook, decision))
        count_series(metrics, &metrics->grants[webhook], grant_labels[webhook], name);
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
    prometheus_begin(
        page, "gpugate_grant_uses_total", "counter",
        "Reviews of pods in which a grant let a profile apply, or covered a violation.");
    for (enum webhook webhook = 0; webhook < WEBHOOK_COUNT; webhook++)
        twalk_r(metrics->grants[webhook].tree, write_series, page);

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
