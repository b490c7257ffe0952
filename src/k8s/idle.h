#pragma once

#include "codec/json.h"

/* Whether a stored workload will make no more pods: it has run to its end, or it is a revision that
 * its controller has scaled to nothing. Its shape need not have been checked. */
bool workload_is_idle(const json_t *object);
