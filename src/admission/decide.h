/* The engine: what becomes of one request. The server and every command call these. */
#ifndef GPUGATE_ADMISSION_DECIDE_H
#define GPUGATE_ADMISSION_DECIDE_H

#include "admission/request.h"
#include "engine/judge.h"
#include "engine/mutate.h"

enum webhook { WEBHOOK_MUTATE, WEBHOOK_VALIDATE, WEBHOOK_COUNT };

extern const char *const webhook_names[WEBHOOK_COUNT];

struct decision {
    bool allowed;
    const char *unreadable; /* why the request could not be judged, or NULL */
    const char *exempt;     /* why it is neither changed nor judged, or NULL */
    const struct pod *pod;  /* as mutated; NULL if none was read */
    struct mutation mutation;
    struct judgement judgement;
    struct list warnings;
};

/* What one webhook answers. May change `request->object`. */
struct decision decide(const struct policy *policy, enum webhook webhook,
                       const struct request *request, time_t now);

/* What one webhook answers to a request whose objects could not be read, for the reason `why`. */
struct decision decide_unreadable(const struct request *request, const char *why);

/* What becomes of a pod that meets both webhooks in turn, or of a workload's pods. Mutates
 * `request->object`. If `notes` is not NULL, it is told the reasons. */
struct decision decide_both(const struct policy *policy, const struct request *request, time_t now,
                            struct list *notes);

#endif
