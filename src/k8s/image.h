/* References to images, as a container runtime reads them. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* In full: `nginx` is docker.io/library/nginx. One that is malformed stays as it is. */
const char *image_normalise(const char *reference);

/* The same without its tag and digest; NULL if it is malformed, or the ID of a node's own copy. */
const char *image_repository(const char *reference);

/* Whether one of a list of patterns takes the image. A pattern is normalised too, and each part is
 * matched by itself, so that no star reaches from the registry into the path. One with no tag, or
 * the tag `*`, takes any tag or digest. A reference with a digest has no tag, as the runtime
 * ignores it. */
bool image_matches(const json_t *patterns, const char *reference);
bool image_pattern_is_valid(const char *pattern);
