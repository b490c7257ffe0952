#pragma once

#include "k8s/quantity.h"
#include "policy/entries.h"
#include "policy/tables.h"

/* A limit's value as a number, to compare with another of the same setting. */
static inline int64_t setting_amount(enum setting_id id, const json_t *value)
{
    if (json_is_integer(value))
        return json_integer_value(value);
    return id == SETTING_RUNTIME ? duration_seconds(json_string_value(value))
                                 : quantity_milli(value);
}
