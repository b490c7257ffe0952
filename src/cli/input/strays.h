/* A repository holds YAML and JSON besides its manifests: charts, values, settings of other tools.
 */
#pragma once

#include "base/list.h"

/* The files of a folder, without the sources of Helm charts and those that are plainly no
 * manifests. Counts both on standard error. A file that may be a manifest with a mistake in it
 * stays. */
struct list strays_filter(const char *folder, const struct list *files);
