/* A pod of a higher class evicts other tenants' pods, and one of a system class can evict the
 * cluster's own, gpugate among them. */
#include "engine/rules/rule.h"

static void check(struct inspection *inspection)
{
    const char *name = member_text(inspection->pod->spec, "priorityClassName");
    if (text_starts(name, "system-"))
        rule_report(inspection, NULL, "spec.priorityClassName", name,
                    text_format("has the priority class %s, which is for the cluster's own pods",
                                text_quote(name)))
            ->item = name;
}

const struct rule rule_priority_class = {.check_pod = check,
                                         .remedy = "Remove the field or name another class"};
