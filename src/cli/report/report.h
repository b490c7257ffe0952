/* The output formats of `gpugate check`. Each prints a result as soon as it has it. */
#pragma once

#include "cli/result.h"
#include "cli/terminal.h"

/* What the formats share. The counts include the result that is being added. */
struct report {
    bool quiet;
    bool has_colour;
    struct progress *progress;
    struct arena *arena; /* outlives the results */

    size_t judged;
    size_t refused;
    size_t warned;
    size_t changed;
    size_t exempt;
    size_t passed_through;
    size_t errors;
    struct unknown_kinds unknown;

    size_t printed;     /* for json and yaml */
    struct map summary; /* for text */
    struct map replicas;
    struct list cases; /* for junit */
};

/* Any part may be NULL. Errors also go to standard error, whatever the format. */
struct format {
    const char *name;
    const char *opening;
    void (*add_result)(struct report *report, const struct result *result);
    void (*add_error)(struct report *report, const struct error *error);
    void (*end)(struct report *report);
};

extern const struct format format_text, format_json, format_yaml, format_junit;

/* summary.c: counts the objects that break each rule in each namespace. */
void summary_add(struct report *report, const struct result *result);
void summary_print(const struct report *report);

/* replicas.c: whether an earlier pod of the same controller had the same result. */
bool replicas_repeat(struct report *report, const struct result *result);
void replicas_print(const struct report *report);

/* patch.c: a line for each value that a patch adds or removes, with its cause. */
void patch_print(const struct patch *patch, bool has_colour);
