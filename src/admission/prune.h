/* Parsing is most of a review's cost, and most of a review is fields that nothing reads. One pass
 * over the bytes cuts those out first.
 *
 * The pass checks the whole of JSON's grammar, so text inside a string cannot steer it. It cuts a
 * member only at a place that the shape marks unread, and only if its key is spelt without escapes.
 * Whatever it does not recognise, it keeps. */
#ifndef GPUGATE_ADMISSION_PRUNE_H
#define GPUGATE_ADMISSION_PRUNE_H

#include "k8s/fields.h"

struct pruned {
    bool is_json;
    bool too_deep; /* and what lay deeper was not checked */
    size_t length; /* of what is left; or, if it is not JSON, the offset of the fault */
};

/* Works in place, and allocates nothing. Also turns each NUL escape into TEXT_NUL_ESCAPE.
 * With NULL for `fields`, cuts nothing. */
struct pruned prune(char *bytes, size_t length, const struct field *fields, size_t depth_max);

#endif
