/* Follows the paths of a struct layout through an object. */
#pragma once

#include "base/error.h"
#include "codec/json.h"

/* A map inside an object, and the way to it. */
struct trail {
    json_t *json;
    const json_t *parent;
    const char *key;     /* the last one on the way */
    const char *path;    /* as messages show it: "spec.workers[0]" */
    const char *pointer; /* a JSON Pointer */
    const char *fault;   /* if `json` is not what the path expects: what it must be */
};

/* Adds a struct trail to `found` for each place that `path` leads to. A key that is absent leads
 * nowhere. The last value must be a map, or with `wants_text` text. */
void trail_follow(const struct trail *from, const char *path, bool wants_text, struct list *found);

/* The path with a dot after it, unless it is empty. */
const char *trail_prefix(const struct trail *trail);
