#include "engine/rules/restricted.h"

#include "base/arena.h"

static void excuse(struct violation *violation, enum rule_id rule, const char *item)
{
    struct violation *made = ARENA_NEW(struct violation);
    *made =
        (struct violation){rule, violation->container, .item = item, .excuse = violation->excuse};
    violation->excuse = made;
}

static bool is_privileged(const struct pod *pod, const struct container *container)
{
    if (container)
        return container_is_privileged(container);
    POD_EACH_CONTAINER (each, pod)
        if (!container_is_privileged(each))
            return false;
    return true;
}

struct violation *restricted_report(struct inspection *inspection,
                                    const struct container *container, const char *field,
                                    const char *value, const char *does)
{
    struct violation *violation = rule_report_context(inspection, container, field, value, does);
    if (is_privileged(inspection->pod, container))
        excuse(violation, RULE_PRIVILEGED, NULL);
    return violation;
}

void restricted_excuse_by_capability(struct violation *violation, const char *name)
{
    excuse(violation, RULE_CAPABILITIES, name);
}
