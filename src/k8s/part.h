/* A partial pod: the fields and containers that a custom resource holds, gathered into a copy that
 * has a pod's shape. Its fields keep the paths that their author wrote. */
#pragma once

#include "k8s/pod.h"
#include "k8s/trail.h"

/* Whether the place, with its bare `containers`, holds anything that a rule could judge. */
bool part_has_content(const struct layout *layout, const json_t *place,
                      const struct list *containers);

/* `containers` is a list of struct trail. NULL if a field that gpugate reads has the wrong
 * type. */
struct pod *part_read(const struct kind *kind, const struct layout *layout,
                      const struct trail *place, const struct list *containers,
                      struct error *error);
