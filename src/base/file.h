#pragma once

#include "base/arena.h"
#include "base/text.h"

/* For policies, suites, certificates and keys. Manifests are streamed and have no such limit. */
#define FILE_SIZE_MAX (4 * MIB)

struct file {
    const char *name; /* as errors show it */
    struct buffer content;
};

/* The error starts with the path. */
const struct file *file_read(const char *path, struct error *error);
