#include "engine/exempt.h"

#include "base/glob.h"
#include "base/text.h"

const char *exempt_reason(const struct scope *scope, const struct kind *kind, const struct pod *pod)
{
    const struct policy *policy = scope->policy;
    const struct facts *facts = scope->facts;
    if (scope_membership(scope, policy->exempt_namespaces) == INSIDE)
        return text_format("namespace %s", text_quote(facts->namespace));
    /* Who creates an unknown operator's pods is not known, so no user or group is taken for it. */
    if (kind_is_workload(kind) && !kind->controller)
        return NULL;
    if (glob_match_any(&policy->exempt_users, facts->user))
        return text_format("user %s", text_quote(facts->user));
    /* The scheduler makes claims only for the resources of a pod, which has been judged. */
    if (!kind->layout && text_is(facts->user, "system:kube-scheduler"))
        return "a claim that the scheduler made";
    bool is_node = false;
    LIST_EACH (const char, group, &facts->groups) {
        if (glob_match_any(&policy->exempt_groups, group))
            return text_format("group %s", text_quote(group));
        is_node |= text_is(group, "system:nodes") && text_starts(facts->user, "system:node:");
    }
    /* Anyone can write the annotation, so it counts only from a node. */
    return is_node && pod && pod_is_mirror(pod) ? "mirror pod" : NULL;
}
