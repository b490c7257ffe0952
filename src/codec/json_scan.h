/* The one JSON scanner. In one pass it checks the text as jansson would, and builds jansson's
 * values. Unlike jansson it takes \u0000, as TEXT_NUL, and it can defer members: most of a review
 * is fields that nothing reads, and building them would be most of its cost. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "codec/field.h"

/* Lists and maps may nest this deep in any input. A pod's managedFields need about 20. */
#define NESTING_MAX 100

struct json_scan {
    const char *bytes; /* never changed; must outlive what is deferred */
    size_t length;

    /* A member that its map's table does not list is deferred: checked now, and built when
     * codec/json.h reads it. Where there is no table, everything is built. */
    const struct field *fields;
    size_t wrapping; /* levels of nesting that do not count toward NESTING_MAX */
    bool as_kubectl; /* the later of two keys wins, 1.0 is 1, and more text may follow */
    bool skims;      /* what is deferred is not checked, takes no memory, and reads as null */

    /* Results. */
    size_t offset;     /* past the value, or of the fault */
    const char *fault; /* a constant, which quotes nothing */
    bool too_deep;     /* what lay deeper was skimmed */
};

/* NULL if there is a fault. */
json_t *json_scan(struct json_scan *scan);

/* Whether both are deferred, unread and spelt alike. */
bool json_spelt_alike(const json_t *a, const json_t *b);

/* The value that a deferred member stands for; any other value, or NULL, as it is. */
json_t *json_resolve(const json_t *json);
