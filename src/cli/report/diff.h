/* The output formats of `gpugate diff`. Each takes the list of struct diff_item, and that of struct
 * unlisted. */
#pragma once

#include "analysis/diff.h"

/* Of bounded length, whatever the cluster's size. */
void diff_print_text(const struct list *items, const struct list *unlisted);

void diff_print_json(const struct list *items, const struct list *unlisted);
