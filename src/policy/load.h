/* Loading: read the files, parse them, check each document, merge, compile. All of it runs in
 * the arena that will own the policy. */
#ifndef GPUGATE_POLICY_LOAD_H
#define GPUGATE_POLICY_LOAD_H

#include "base/file.h"
#include "policy/policy.h"

#define DEFAULT_PRESET "default"
#define POLICY_MEMORY_MAX (128 * MIB)

bool policy_is_preset(const char *name);

/* `name` is a preset or a file; "./default" is the file. */
const struct file *policy_read_file(const char *name, struct error *error);

/* Adds the file's YAML documents to `documents`. */
bool policy_parse_file(const struct file *file, struct list *documents, struct error *error);

/* From a list of struct node, in order. */
struct policy *policy_from_documents(const struct list *documents, struct error *error);

/* From a list of struct file. */
struct policy *policy_from_files(const struct list *files, struct error *error);

/* From a list of presets and files. */
struct policy *policy_load(const struct list *names, struct error *error);

#endif
