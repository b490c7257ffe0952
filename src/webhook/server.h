#pragma once

#include "admission/webhooks.h"
#include "base/log.h"

/* Each thread may hold REVIEW_MEMORY_ORDINARY, and one is enough for any cluster's pods. */
#define THREADS_DEFAULT_MAX 4

struct server_options {
    struct list policies; /* presets, files and folders */
    const char *listen;
    const char *metrics_listen; /* may be NULL */
    const char *certificate;
    const char *key;
    const char *client_authority; /* may be NULL */
    unsigned shutdown_delay;      /* seconds */
    unsigned settle;              /* seconds: see is_settling */
    unsigned threads;             /* 0: by the CPU quota */
    enum log_level log_level;
    struct webhook_options webhooks;
    bool watch_namespaces;
    const char *kubeconfig; /* may be NULL */
};

/* Serves until SIGTERM or SIGINT. Fails only at start-up. */
bool server_run(const struct server_options *options, struct error *error);
