/* The node's network, processes and IPC are not the pod's to see. */
#include "engine/rules/rule.h"

static void check(struct inspection *inspection)
{
    static const char *const keys[] = {"hostNetwork", "hostPID", "hostIPC", NULL};
    for (const char *const *key = keys; *key; key++)
        if (member_true(inspection->pod->spec, *key))
            rule_report(inspection, NULL, text_format("spec.%s", *key), "true",
                        text_format("sets %s", *key));
}

const struct rule rule_host_namespaces = {.check_pod = check, .remedy = "Remove the field"};
