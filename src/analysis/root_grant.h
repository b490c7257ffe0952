#pragma once

#include "policy/policy.h"

/* What in the grant makes its holder root on a node, such as "privileged" or "the host path
 * /run/containerd/containerd.sock"; or NULL. It knows the usual routes, and cannot know all. */
const char *grant_route_to_root(const struct grant *grant);
