#pragma once

#include "engine/edit.h"

/* The account decides which grants hold, so it is settled before anything else is added.
 * `matches` is a list of struct match. */
void account_settle(struct edit *edit, const struct list *matches);
