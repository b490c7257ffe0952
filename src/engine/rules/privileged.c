/* A privileged container has every device and capability of its node. */
#include "engine/rules/rule.h"

static void check(struct inspection *inspection, const struct container *container)
{
    if (container_is_privileged(container))
        rule_report_context(inspection, container, "privileged", "true", "is privileged");
}

const struct rule rule_privileged = {.check_container = check, .remedy = "Remove the field"};
