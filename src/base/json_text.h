/* Between text and JSON values. */
#ifndef GPUGATE_BASE_JSON_TEXT_H
#define GPUGATE_BASE_JSON_TEXT_H

#include "base/list.h"

void member_set_text(json_t *object, const char *key, const char *text);
json_t *texts_to_json(const struct list *texts);

/* On one line, in ASCII alone, so that it is safe in a log or on a terminal. */
const char *json_to_line(const json_t *json);

#endif
