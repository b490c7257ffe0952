/* What each webhook asks the engine, and what it makes of the answer. */
#pragma once

#include "admission/request.h"

enum webhook { WEBHOOK_MUTATE, WEBHOOK_VALIDATE, WEBHOOK_COUNT };

extern const char *const webhook_names[WEBHOOK_COUNT];

struct webhook_options {
    bool mutate_workloads;
    bool is_settling; /* replicas that write no record, and may not hide, can still be answering */

    const char *labels_fault; /* why the labels cannot be had, if asking again is no use; or NULL */
};

/* What one webhook answers. May change `request->object`. */
struct decision webhook_answer(const struct policy *policy, enum webhook webhook,
                               const struct webhook_options *options,
                               const struct request *request);

/* What becomes of a pod that meets both webhooks in turn, or of a workload's pods. Mutates
 * `request->object`. */
struct decision webhooks_decide(const struct policy *policy, const struct request *request,
                                bool explain);
