#pragma once

#include <pthread.h>
#include <string.h>

#include "base/error.h"

static inline bool thread_start(pthread_t *thread, void *(*run)(void *), void *context,
                                struct error *error)
{
    int failure = pthread_create(thread, NULL, run, context);
    return !failure || error_set(error, "cannot start a thread: %s", strerror(failure));
}
