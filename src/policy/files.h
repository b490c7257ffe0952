/* The presets and files that --policy names. engine/load.h makes a policy of them. */
#pragma once

#include "base/file.h"

#define DEFAULT_PRESET "default"

bool policy_is_preset(const char *name);

/* Whether a folder's file counts: *.yaml, *.yml and *.json, but no hidden file or *.test.yaml. */
bool policy_is_file_name(const char *name);

/* Adds to `paths` what one --policy value stands for. For a folder that is its files in order of
 * name, which may be none. */
bool policy_list_files(const char *name, struct list *paths, struct error *error);

/* `name` is a preset or a file; "./default" is the file. */
const struct file *policy_read_file(const char *name, struct error *error);

/* Adds the file's YAML documents to `documents`. */
bool policy_parse_file(const struct file *file, struct list *documents, struct error *error);
