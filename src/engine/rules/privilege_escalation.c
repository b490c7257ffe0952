/* Unless it is told not to, the runtime lets a setuid program gain what its container lacks. */
#include "engine/rules/restricted.h"

/* The API server rejects `allowPrivilegeEscalation: false` beside this spelling. */
#define SYS_ADMIN "CAP_SYS_ADMIN"

static void check(struct inspection *inspection, const struct container *container)
{
    const json_t *context = pod_security_context(inspection->pod, container);
    const json_t *allowed = member(context, "allowPrivilegeEscalation");
    if (json_is_false(allowed) || (!allowed && inspection->pod->is_part) ||
        pod_is_windows(inspection->pod))
        return;
    struct violation *violation = restricted_report(
        inspection, container, "allowPrivilegeEscalation", "", "allows privilege escalation");
    if (json_holds_text(member(member(context, "capabilities"), "add"), SYS_ADMIN))
        restricted_excuse_by_capability(violation, SYS_ADMIN);
}

const struct rule rule_privilege_escalation = {.check_container = check,
                                               .remedy = "Set it to false"};
