/* What an object from a cluster shows of its past. None of these needs its shape checked. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

bool object_is_stored(const json_t *object);
bool pod_has_finished(const json_t *pod);

/* Its controller's entry in ownerReferences, or NULL. */
const json_t *object_controller(const json_t *object);

/* The user name of the node that sent this mirror pod, or NULL if it is none. */
const char *pod_mirroring_node(const json_t *pod);
