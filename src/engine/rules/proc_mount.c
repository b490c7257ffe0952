/* /proc must keep its masks. Pod Security lifts this from Kubernetes 1.35 for pods in a user
 * namespace; a webhook does not learn the cluster's version, so the stricter reading holds. */
#include "engine/rules/rule.h"

static void check(struct inspection *inspection, const struct container *container)
{
    const json_t *context = pod_security_context(inspection->pod, container);
    const char *type = member_text(context, "procMount");
    if (member(context, "procMount") && !text_is(type, "Default"))
        rule_report_context(inspection, container, "procMount", type,
                            text_format("has procMount %s", text_quote(type)));
}

const struct rule rule_proc_mount = {.check_container = check, .remedy = "Remove the field"};
