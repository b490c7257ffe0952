/* Loading: read the files, parse them, check each document, merge, compile, and try each profile.
 * All of it runs in the arena that will own the policy. */
#pragma once

#include "policy/files.h"
#include "policy/policy.h"

#define POLICY_MEMORY_MAX (128 * MIB)

/* From a list of struct node, in order. */
struct policy *policy_from_documents(const struct list *documents, struct error *error);

/* From a list of struct file. */
struct policy *policy_from_files(const struct list *files, struct error *error);

/* Tells a policy from files what lint asks about the folders among `names`. */
void policy_note_folders(struct policy *policy, const struct list *names);

/* From a list of presets, files and folders. */
struct policy *policy_load(const struct list *names, struct error *error);

/* The same, on top of files that are already read. `folders` is as in struct policy. */
struct policy *policy_load_over(struct list files, struct map folders, const struct list *names,
                                struct error *error);
