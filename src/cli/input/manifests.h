/* Reads Kubernetes objects from files, folders and standard input, one at a time. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/text.h"

/* For what must be held at once: one document, or one item of a List. */
#define MANIFEST_MEMORY_MAX (768 * MIB)

/* An object that has an apiVersion and a kind, and is no List. */
struct manifest {
    const char *file;
    size_t line;
    json_t *object;
};

/* These run in an arena that is emptied after each object; arena_switch keeps something longer.
 * After an error, reading goes on with the next object if it can, and else with the next file. */
struct manifest_visitor {
    void *context;
    void (*take)(void *context, const struct manifest *manifest);
    void (*fail)(void *context, const struct error *error);

    /* If set, is first shown every object that can be read, before `take` gets any. What comes from
     * a pipe is held in memory meanwhile, as text. */
    void (*survey)(void *context, const struct manifest *manifest);
    struct list excludes; /* see paths_exclude */
};

/* A path is a file, a folder, or "-". In a folder, what is no manifest is skipped with a note. It
 * is an error if they hold no document at all. */
void manifests_read(const struct list *paths, const struct manifest_visitor *visitor);

/* Returns whether the file held a document or an error. */
bool manifests_read_file(const char *name, FILE *file, const struct manifest_visitor *visitor);

/* Visits an object that is already read, or each item if it is a List. */
void manifests_visit(const struct manifest *manifest, const struct manifest_visitor *visitor);
