#pragma once

#include "admission/webhooks.h"

/* The AdmissionReview that answers `request`. */
const char *response_write(const struct policy *policy, const struct request *request,
                           const struct decision *decision);
