/* The node's network, processes and IPC are not the pod's to see. */
#include "engine/rules/rule.h"

static void check(struct inspection *inspection)
{
    static const char *const keys[] = {"hostNetwork", "hostPID", "hostIPC"};
    static const char *const items[] = {"network", "pid", "ipc"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (member_true(inspection->pod->spec, keys[i]))
            rule_report(inspection, NULL, text_format("spec.%s", keys[i]), "true",
                        text_format("sets %s", keys[i]))
                ->item = items[i];
}

const struct rule rule_host_namespaces = {.check_pod = check, .remedy = "Remove the field"};
