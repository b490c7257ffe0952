/* The files of policies/, which the build embeds. */
#pragma once

#include <stdbool.h>

/* Before a preset's name, where a file's path would be shown. */
#define PRESET_LABEL "preset "

/* Whether a file's name, as errors show it, is a preset's. */
bool preset_is_file(const char *file);

struct preset {
    const char *name;
    const char *text;
};

/* Ends with one that has no name. */
extern const struct preset presets[];
