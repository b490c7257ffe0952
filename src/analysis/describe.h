/* All that holds in one namespace, with the file and entry behind each value. */
#pragma once

#include "engine/scope.h"

/* The document that `describe -o json` prints, or NULL if it depends on the namespace's labels and
 * `facts` has none. What has expired is left out. */
json_t *namespace_describe(const struct policy *policy, const struct facts *facts);
