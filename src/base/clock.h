#pragma once

#include <time.h>

/* For durations and deadlines: it never jumps, and its zero means nothing. */
static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
