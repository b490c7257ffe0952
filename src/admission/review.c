#include "admission/review.h"

#include "admission/response.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/json_scan.h"

/* The limit on nesting is for the object, which lies this many levels down. */
#define OBJECT_DEPTH 2

struct job {
    const struct review *review;
    struct answer *answer;
    struct error limit; /* that the objects have passed, so that they are not read; or "" */
};

static void read_and_decide(void *context)
{
    struct job *job = context;
    const struct review *review = job->review;
    struct answer *answer = job->answer;
    bool skims = *job->limit.text;
    struct json_scan scan = {review->body, review->length, skims ? envelope_fields : review_fields,
                             OBJECT_DEPTH, .skims = skims};
    json_t *json = json_scan(&scan);
    if (scan.too_deep && !skims) {
        error_set(&job->limit, "it is nested deeper than the limit of %d levels", NESTING_MAX);
        read_and_decide(job);
        return;
    }
    if (review->reference && !skims)
        json = review->reference;
    answer->status = json && skims ? 413 : 400;
    if (!json) {
        error_set(&answer->problem, "the body is not JSON: at byte %zu, %s", scan.offset,
                  scan.fault);
        return;
    }
    if (!request_read(json, &answer->request, &answer->problem))
        return;
    struct request *request = &answer->request;
    request->unread = skims ? text_format("%s", job->limit.text) : NULL;
    request->kind = kind_find(&review->policy->kinds, request->group, request->kind_name);
    request->facts.now = review->now;
    if (review->find_labels)
        request->facts.labels = review->find_labels(review->context, request->facts.namespace);
    answer->decision = webhook_answer(review->policy, review->webhook, &review->options, request);
    answer->status = REVIEW_NEEDS_LABELS;
    if (answer->decision.needs_labels)
        return;
    answer->response = response_write(review->policy, request, &answer->decision);
    answer->status = 200;
}

void review_answer(struct arena *arena, const struct review *review, struct answer *answer)
{
    struct job job = {review, answer};
    enum arena_status status = arena_run(arena, read_and_decide, &job);
    bool busy = status == ARENA_BUSY;
    /* The request around the objects says whether it is exempt, and how to refuse it if not. */
    if (status != ARENA_OK) {
        arena_release(arena);
        if (!*job.limit.text)
            error_set(&job.limit,
                      "it has too many fields to read within the memory limit of %zu MiB",
                      arena->limit / MIB);
        status = arena_run(arena, read_and_decide, &job);
    }
    bool exempt = status == ARENA_OK && answer->status == 200 && answer->decision.exempt;
    if ((busy && !exempt) || status == ARENA_BUSY) {
        answer->status = 503;
        error_set(&answer->problem, "no memory is free for this review; try again");
    } else if (status == ARENA_OVER_LIMIT || answer->status == 413) {
        answer->status = 413;
        answer->problem = job.limit;
    }
}
