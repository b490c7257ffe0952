#include "admission/review.h"

#include <string.h>

#include "admission/prune.h"
#include "admission/response.h"

/* The limit on nesting is for the object, which lies two levels down. */
#define REVIEW_DEPTH_MAX (NESTING_MAX + 2)

struct job {
    const struct review *review;
    size_t length;
    struct answer *answer;
    const char *exceeded; /* the limit, if the objects have been cut out for passing one */
};

static void parse_and_decide(void *context)
{
    struct job *job = context;
    const struct review *review = job->review;
    struct answer *answer = job->answer;

    json_error_t fault;
    json_t *json = json_loadb(review->body, job->length, JSON_REJECT_DUPLICATES, &fault);
    answer->status = 400;
    if (!json) {
        /* jansson goes on to quote the text near the fault, which may be a variable's value. */
        char *near = strstr(fault.text, " near ");
        if (near)
            *near = '\0';
        error_set(&answer->problem, "the body cannot be read as a review: %s", fault.text);
        return;
    }
    if (!request_read(json, &answer->request, &answer->problem))
        return;
    answer->decision = job->exceeded
                           ? decide_unreadable(&answer->request, text_format("%s", job->exceeded))
                           : decide(review->policy, review->webhook, &answer->request, review->now);
    answer->response = response_write(&answer->request, &answer->decision);
    answer->status = 200;
}

/* Reads only the request around the objects, in order to refuse in the form that users see. */
static enum arena_status refuse_unread(struct arena *arena, struct job *job, const char *limit)
{
    arena_release(arena);
    job->exceeded = limit;
    job->length = prune(job->review->body, job->length, envelope_fields, REVIEW_DEPTH_MAX).length;
    enum arena_status status = arena_run(arena, parse_and_decide, job);
    if (status != ARENA_OK || job->answer->status != 200) {
        job->answer->status = 413;
        error_set(&job->answer->problem, "%s", limit);
    }
    return status;
}

void review_answer(struct arena *arena, const struct review *review, struct answer *answer)
{
    struct error limit;
    struct pruned pruned = prune(review->body, review->length,
                                 review->parse_all ? NULL : review_fields, REVIEW_DEPTH_MAX);
    struct job job = {review, pruned.length, answer, NULL};
    enum arena_status status = ARENA_OK;

    if (pruned.too_deep)
        error_set(&limit, "it is nested deeper than the limit of %d levels", NESTING_MAX);
    if (!pruned.is_json) {
        answer->status = 400;
        error_set(&answer->problem, "the body is not JSON: at byte %zu, %s", pruned.length,
                  pruned.too_deep                   ? limit.text
                  : pruned.length == review->length ? "it ends too soon"
                                                    : "unexpected text");
    } else if (pruned.too_deep) {
        status = refuse_unread(arena, &job, limit.text);
    } else if ((status = arena_run(arena, parse_and_decide, &job)) == ARENA_OVER_LIMIT) {
        error_set(&limit, "it has too many fields to read within the memory limit of %zu MiB",
                  arena->limit / MIB);
        status = refuse_unread(arena, &job, limit.text);
    }

    if (status == ARENA_BUSY) {
        answer->status = 503;
        error_set(&answer->problem, "no memory is free for this review; try again");
    }
}
