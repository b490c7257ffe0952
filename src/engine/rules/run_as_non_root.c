/* The kubelet checks an image's user only where the pod asks it to. Pod Security lifts this from
 * Kubernetes 1.35 in a user namespace; as for procMount, the stricter reading holds. */
#include "engine/rules/restricted.h"

static void check_context(struct inspection *inspection, const struct container *container,
                          const json_t *context)
{
    const json_t *user = member(context, "runAsUser");
    if (json_is_false(member(context, "runAsNonRoot")))
        restricted_report(inspection, container, "runAsNonRoot", "false", "may run as root");
    if (user && json_integer_value(user) == 0)
        restricted_report(inspection, container, "runAsUser", "0", "runs as root")->remedy =
            "Name another user";
}

static void check_container(struct inspection *inspection, const struct container *container)
{
    const struct pod *pod = inspection->pod;
    if (!pod->is_part && !member(pod_security_context(pod, container), "runAsNonRoot") &&
        !member(pod_security_context(pod, NULL), "runAsNonRoot"))
        restricted_report(inspection, container, "runAsNonRoot", "", "may run as root");
}

const struct rule rule_run_as_non_root = {
    .check_container = check_container, .check_context = check_context, .remedy = "Set it to true"};
