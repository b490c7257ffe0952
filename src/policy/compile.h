#pragma once

#include "policy/policy.h"

/* Checks each struct node of `documents`, merges them and builds the model, but for the profiles'
 * samples. Only engine/load.c calls this. */
struct policy *policy_compile(const struct list *documents, struct error *error);
