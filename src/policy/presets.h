/* The files of policies/, which the build embeds. */
#pragma once

/* Before a preset's name, where a file's path would be shown. */
#define PRESET_LABEL "preset "

struct preset {
    const char *name;
    const char *text;
};

/* Ends with one that has no name. */
extern const struct preset presets[];
