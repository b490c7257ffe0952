/* The engine: what becomes of one object. The server and every command ask it. It has no socket,
 * file or clock, and is handed every fact. */
#pragma once

#include "engine/decision.h"
#include "engine/scope.h"

enum steps { STEP_MUTATE = 1, STEP_JUDGE = 2, STEP_BOTH = STEP_MUTATE | STEP_JUDGE };

struct question {
    const struct policy *policy;
    struct facts facts;
    enum occasion occasion;
    enum steps steps;
    bool explain;

    const struct kind *kind;
    json_t *object;     /* mutation changes it in place */
    json_t *old_object; /* of an update */
    const char *unread; /* why there is no object, such as a limit that it passed; or NULL */
};

/* A workload is previewed. On creation or update, it gets only what templates.h says. */
struct decision decide(const struct question *question);
