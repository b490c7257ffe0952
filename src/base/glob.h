/* Patterns in which `*` is the only special character, and paths. fnmatch would also give meaning
 * to `?`, `[` and `\`, which images, users and paths may hold. */
#pragma once

#include <stdbool.h>

#include "base/list.h"

/* A piece between two stars is looked for in at most this many bytes, and is otherwise not found.
 * No name, label or image that Kubernetes can use is as long, and a tenant chooses the length. */
#define GLOB_SEARCH_MAX 1024

/* `*` matches any run of characters. */
bool glob_match(const char *pattern, const char *text);
bool glob_match_any(const struct list *patterns, const char *text);

/* Whether some text matches both patterns. */
bool glob_overlap(const char *a, const char *b);

/* Resolves `.`, `..` and repeated or trailing slashes, as Go's path.Clean does. */
const char *path_clean(const char *path);

/* Whether `path` is what `pattern` names or lies below it. Both are clean; `*` stops at `/`. */
bool path_covers(const char *pattern, const char *path);
