/* Keeps the namespace cache in step with the cluster. It reads namespaces, and nothing else. */
#pragma once

#include "http/prometheus.h"
#include "webhook/namespace_fetch.h"

struct namespace_watch {
    struct namespace_cache cache;
    struct namespace_fetcher fetcher;
    atomic_bool listed; /* once, at least */

    struct kube *kube;
    pthread_t thread;
    _Atomic double confirmed; /* by clock_seconds */
    atomic_uint failures;
    bool failing;
    double logged; /* when a failure last was, and with what status */
    int logged_status;
};

/* In the running arena, as `config` must be. Returns before the first list. */
struct namespace_watch *namespace_watch_start(const struct kube_config *config,
                                              struct error *error);

/* Resumes every review that waits. The cache still answers, until it is freed. Both accept NULL. */
void namespace_watch_stop(struct namespace_watch *watch);
void namespace_watch_free(struct namespace_watch *watch);

void namespace_watch_write_metrics(const struct namespace_watch *watch,
                                   struct prometheus_page *page);
