#pragma once

#include <stdbool.h>

/* Whether Baseline lets a container add it. */
bool capability_is_harmless(const char *name);
