#include "engine/rules/gpu_variables.h"

#include <string.h>

#include "base/glob.h"
#include "base/text.h"
#include "codec/json.h"
#include "engine/gpu.h"

enum opens_when { UNLESS_VOID, UNLESS_EMPTY, IF_ENABLED, IF_ALL };

static const struct {
    const char *name;
    bool is_prefix;
    enum opens_when opens_when;
} variables[] = {
    /* `none` is not harmless: on a Jetson it still injects the GPU. */
    {VISIBLE_DEVICES, false, UNLESS_VOID},
    /* Docker Swarm's variables win over the one above, where a node is set to read them. */
    {"DOCKER_RESOURCE_", true, UNLESS_EMPTY},
    {"NVIDIA_MIG_CONFIG_DEVICES", false, UNLESS_EMPTY},
    {"NVIDIA_MIG_MONITOR_DEVICES", false, UNLESS_EMPTY},
    {"NVIDIA_IMEX_CHANNELS", false, UNLESS_EMPTY},
    {"NVIDIA_GDS", false, IF_ENABLED},
    {"NVIDIA_MOFED", false, IF_ENABLED},
    {"NVIDIA_GDRCOPY", false, IF_ENABLED},
    {"NVIDIA_NVSWITCH", false, IF_ENABLED},
    /* csv-mounts=all gives a Jetson's other devices, such as its cameras. */
    {"NVIDIA_REQUIRE_JETPACK", false, IF_ALL},
};

#define VARIABLE_COUNT (sizeof variables / sizeof *variables)

static bool value_opens(const char *value, enum opens_when opens_when)
{
    bool is_unknown = strstr(value, "$(") || strstr(value, TEXT_NUL);
    if (opens_when == IF_ENABLED)
        return is_unknown || text_is(value, "enabled");
    if (opens_when == IF_ALL)
        return is_unknown || strstr(value, "csv-mounts=all");
    return *value && !(opens_when == UNLESS_VOID && text_is(value, "void"));
}

bool gpu_variable_opens_devices(const struct policy *policy, const json_t *variable)
{
    const char *name = member_text(variable, "name");
    bool is_listed = false;
    bool is_excused = !member(variable, "valueFrom");
    MEMBER_EACH (pattern, harmless, policy->gpu_variables)
        if (glob_match(pattern, name)) {
            is_listed = true;
            is_excused &= json_holds_text(harmless, member_text(variable, "value"));
        }
    if (is_listed && is_excused)
        return false;
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        if (variables[i].is_prefix ? text_starts(name, variables[i].name)
                                   : text_is(name, variables[i].name))
            return member(variable, "valueFrom") ||
                   value_opens(member_text(variable, "value"), variables[i].opens_when);
    return is_listed;
}

bool gpu_variable_could_start_with(const struct policy *policy, const char *prefix)
{
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        if (text_starts(variables[i].name, prefix) ||
            (variables[i].is_prefix && text_starts(prefix, variables[i].name)))
            return true;
    MEMBER_EACH (pattern, harmless, policy->gpu_variables)
        if (glob_overlap(pattern, text_format("%s*", prefix)))
            return true;
    return false;
}
