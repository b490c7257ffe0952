#pragma once

#include "engine/scope.h"

/* Why the request is neither changed nor judged, or NULL. `pod` is NULL for anything but a pod that
 * has been read. A namespace that only its unknown labels could exempt is not exempt here. */
const char *exempt_reason(const struct scope *scope, const struct kind *kind,
                          const struct pod *pod);
