/* A container with no seccomp profile is unconfined, unless its kubelet is set otherwise. */
#include "engine/rules/restricted.h"

static void check(struct inspection *inspection, const struct container *container)
{
    const struct pod *pod = inspection->pod;
    if (!pod->is_part && !member(pod_security_context(pod, container), "seccompProfile") &&
        !member(pod_security_context(pod, NULL), "seccompProfile") && !pod_is_windows(pod))
        restricted_report(inspection, container, "seccompProfile.type", "",
                          "has no seccomp profile");
}

const struct rule rule_seccomp_required = {.check_container = check,
                                           .includes = RULE_BIT(RULE_SECCOMP),
                                           .remedy = "Set it to RuntimeDefault or Localhost"};
