#pragma once

#include "base/list.h"

/* Whether the file has the name of a kustomization. */
bool kustomize_owns(const char *path);

/* The files of a folder, without those that a kustomization among them names as patches or as
 * kustomize's own settings, which are no whole objects. Says so on standard error. */
struct list kustomize_filter(const char *folder, const struct list *files);
