/* The presets and files that --policy names. engine/load.h makes a policy of them. */
#ifndef GPUGATE_POLICY_FILES_H
#define GPUGATE_POLICY_FILES_H

#include "base/file.h"

#define DEFAULT_PRESET "default"

bool policy_is_preset(const char *name);

/* `name` is a preset or a file; "./default" is the file. */
const struct file *policy_read_file(const char *name, struct error *error);

/* Adds the file's YAML documents to `documents`. */
bool policy_parse_file(const struct file *file, struct list *documents, struct error *error);

#endif
