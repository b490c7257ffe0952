#pragma once

#include "base/text.h"

/* For a folder: the files at any depth below it whose names end with one of `endings`, in order of
 * name, without hidden ones. It is an error if there are none. Any other path stands for itself.
 * `files` is filled even when a part could not be listed. */
bool paths_expand(const char *path, const char *const *endings, struct list *files,
                  struct error *error);

/* `files` came from `path`. Leaves out each that a shell pattern matches or lies above: by its
 * whole path, or from any level below `path` on, so that `tests` and `*.test.yaml` match at any
 * depth. */
struct list paths_exclude(const char *path, const struct list *files, const struct list *patterns);
