/* `gpugate control`: the only code that writes to a cluster. It never sees a review. */
#pragma once

#include "control/task.h"

struct writer_options {
    struct list tasks; /* struct task */
    struct task_settings settings;
    struct list policies;
    const char *registration; /* the chart's file, or NULL */
    const struct kube_config *config;
    const char *metrics_listen; /* or NULL */
    enum log_level log_level;
    bool once;
};

/* Runs until SIGTERM or SIGINT, or with `once` for one pass of each task. */
bool writer_run(const struct writer_options *options, struct error *error);
