/* A pod of a higher class evicts other tenants' pods, and one of a system class can evict the
 * cluster's own, gpugate among them. */
#include "engine/rules/rule.h"

static void check(struct inspection *inspection)
{
    const char *name = member_text(inspection->pod->spec, "priorityClassName");
    const json_t *allowed =
        *name ? scope_setting(inspection->scope, SETTING_PRIORITY_CLASSES) : NULL;
    bool is_system = text_starts(name, "system-");
    if (!is_system && (!allowed || rule_list_matches(allowed, name)))
        return;
    struct violation *violation =
        rule_report(inspection, NULL, "spec.priorityClassName", name,
                    text_format("has the priority class %s, %s", text_quote(name),
                                is_system ? "which is for the cluster's own pods"
                                          : rule_list_allows(SETTING_PRIORITY_CLASSES, allowed)));
    violation->item = name;
    if (is_system && allowed)
        violation->problem = text_format("%s, %s", violation->problem,
                                         rule_list_allows(SETTING_PRIORITY_CLASSES, allowed));
    if (pod_author(inspection->pod, (const char *[]){"f:spec", "f:priorityClassName", NULL}) ==
        BY_ADMISSION)
        violation->remedy = "That is the cluster's default class, so name an allowed one";
    if (!is_system)
        rule_would_allow(violation, SETTING_PRIORITY_CLASSES, NULL, json_string(name));
}

const struct rule rule_priority_class = {.check_pod = check,
                                         .remedy = "Remove the field or name another class"};
