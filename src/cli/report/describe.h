#pragma once

#include <jansson.h>

/* Prints the document of analysis/describe.h for a person. A terminal gets only the start of a long
 * list. */
void describe_print_text(const json_t *document);
