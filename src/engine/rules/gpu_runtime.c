/* The kubelet ends a pod activeDeadlineSeconds after it starts. A running pod's deadline can be
 * lowered but never raised. */
#include "engine/edit.h"
#include "engine/gpu.h"
#include "policy/entries.h"

#define DEADLINE "activeDeadlineSeconds"

/* The kubelet then waits out a grace period, during which the pod still holds its GPU. That may be
 * as long as the run time, within these bounds. */
#define GRACE "terminationGracePeriodSeconds"
#define GRACE_ALWAYS_ALLOWED 300
#define GRACE_MAX 3600

static const char *longest_for(struct scope *scope, const struct pod *requester)
{
    if (!scope_may_set(scope, SETTING_RUNTIME) || !gpu_pod_has_any(scope->policy, requester))
        return NULL;
    return json_string_value(scope_setting(scope, SETTING_RUNTIME));
}

/* The API server rejects a deadline in the template of a Deployment and its like. Their pods get
 * theirs when they are made. */
static bool cannot_hold_deadline(const struct pod *pod)
{
    const char *restarts = member_text(pod->spec, "restartPolicy");
    return *pod->path && !text_is(restarts, "Never") && !text_is(restarts, "OnFailure");
}

static void check_grace(struct inspection *inspection, const char *longest,
                        const struct container *container, const json_t *holder, const char *prefix)
{
    json_int_t seconds = json_integer_value(member(holder, GRACE));
    if (seconds <= GRACE_ALWAYS_ALLOWED)
        return;
    int64_t most = duration_seconds(longest);
    most = most > GRACE_MAX ? GRACE_MAX : most < GRACE_ALWAYS_ALLOWED ? GRACE_ALWAYS_ALLOWED : most;
    if (seconds > most)
        rule_report(
            inspection, container, text_format("%s." GRACE, prefix), "",
            text_format("may take %lld seconds to stop, and maxGPURuntime of %s allows %lld",
                        (long long)seconds, longest, (long long)most));
}

static void check_deadline(struct inspection *inspection, const char *longest)
{
    const struct pod *pod = inspection->pod;
    const json_t *deadline = member(pod->spec, DEADLINE);
    if (deadline && json_integer_value(deadline) <= duration_seconds(longest))
        return;
    bool will_get_one = inspection->is_mutated && cannot_hold_deadline(pod);
    if (!deadline && (pod->is_part || will_get_one))
        return;
    struct violation *violation = rule_report(
        inspection, NULL, "spec." DEADLINE, "",
        text_format("%s, and maxGPURuntime is %s (%lld seconds)",
                    deadline ? text_format("may run for %s seconds", json_to_line(deadline))
                             : "has a GPU and no deadline",
                    longest, (long long)duration_seconds(longest)));
    violation->is_mendable = !deadline;
    if (deadline && json_integer_value(deadline) <= INT32_MAX)
        rule_would_allow(violation, SETTING_RUNTIME, NULL,
                         json_string(duration_spell(json_integer_value(deadline))));
}

static void check(struct inspection *inspection)
{
    static const char *const probes[] = {"livenessProbe", "startupProbe", NULL};
    const char *longest = longest_for(inspection->scope, inspection->requester);
    if (!longest)
        return;
    check_deadline(inspection, longest);
    check_grace(inspection, longest, NULL, inspection->pod->spec, "spec");
    POD_EACH_CONTAINER (container, inspection->pod)
        for (const char *const *probe = probes; *probe; probe++)
            check_grace(inspection, longest, container, member(container->json, *probe), *probe);
}

static void mend(struct edit *edit)
{
    const char *longest = longest_for(edit->scope, edit->pod);
    if (!longest || member(edit->pod->spec, DEADLINE))
        return;
    if (cannot_hold_deadline(edit->pod))
        list_add(&edit->decision->notices,
                 text_format("each of its GPU pods will be ended after %s (maxGPURuntime), and may "
                             "then be replaced",
                             longest));
    else
        patch_set(edit->patch, edit->spec, DEADLINE, json_integer(duration_seconds(longest)));
}

const struct rule rule_gpu_runtime = {
    .check_pod = check, .mend = mend, .needs_setting = true, .remedy = "Set it no higher"};
