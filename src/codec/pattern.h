/* The regular expressions of schemas. glibc's regcomp frees memory twice when an allocation fails,
 * and its regexec then reports a mismatch. This matcher has only the arena's memory, and takes time
 * linear in the text. */
#ifndef GPUGATE_CODEC_PATTERN_H
#define GPUGATE_CODEC_PATTERN_H

#include <stdbool.h>

/* `pattern` is a constant of the program, never input. It starts with ^, and may hold $ . | ( )
 * ? * + {N}, [sets and ranges], and a backslash before a special character. */
bool pattern_matches(const char *pattern, const char *text);

#endif
