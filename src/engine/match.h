#pragma once

#include "engine/edit.h"

/* A list of struct match, in the policy's order. */
struct list match_profiles(struct edit *edit);
