/* A Windows HostProcess container runs on the node itself. */
#include "engine/rules/rule.h"

static void check(struct inspection *inspection, const struct container *container,
                  const json_t *context)
{
    if (member_true(member(context, "windowsOptions"), "hostProcess"))
        rule_report_context(inspection, container, "windowsOptions.hostProcess", "true",
                            "runs as a Windows host process");
}

const struct rule rule_host_process = {.check_context = check, .remedy = "Remove the field"};
