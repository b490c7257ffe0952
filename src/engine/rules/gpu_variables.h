/* The variables through which the NVIDIA runtime hands out devices that no scheduler counted. */
#ifndef GPUGATE_ENGINE_RULES_GPU_VARIABLES_H
#define GPUGATE_ENGINE_RULES_GPU_VARIABLES_H

#include <jansson.h>
#include <stdbool.h>

/* Whether an `env` entry is such a variable, with a value that is not plainly harmless. */
bool gpu_variable_opens_devices(const json_t *variable);

/* Whether some key, put after this `envFrom` prefix, would name such a variable. */
bool gpu_variable_could_start_with(const char *prefix);

#endif
