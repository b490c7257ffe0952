/* A pod without a GPU that lands on a GPU node takes CPU and memory that GPU pods need. */
#include "engine/gpu.h"
#include "engine/rules/rule.h"

static bool tolerates_gpu_taint(const struct policy *policy, const json_t *toleration)
{
    const char *key = member_text(toleration, "key");
    const char *effect = member_text(toleration, "effect");
    if (*key)
        return gpu_is_resource(policy, key);
    /* GPU taints are NoSchedule on every platform. */
    return !*effect || text_is(effect, "NoSchedule");
}

static void check(struct inspection *inspection)
{
    const struct policy *policy = inspection->scope->policy;
    const json_t *tolerations = member(inspection->pod->spec, "tolerations");
    if (!tolerations || inspection->requester->is_part)
        return;
    if (gpu_pod_has_any(policy, inspection->requester))
        return;
    JSON_EACH (toleration, tolerations) {
        const char *key = member_text(toleration, "key");
        if (tolerates_gpu_taint(policy, toleration))
            rule_report(inspection, NULL, text_format("spec.tolerations[%zu]", toleration_at), key,
                        text_format("requests no GPU but tolerates %s",
                                    *key ? text_quote(key) : "every taint"));
    }
}

const struct rule rule_gpu_toleration = {.check_pod = check,
                                         .remedy = "Tolerate only the taints that it needs"};
