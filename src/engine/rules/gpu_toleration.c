/* A pod without a GPU that lands on a GPU node takes CPU and memory that GPU pods need. */
#include "engine/gpu.h"
#include "engine/rules/rule.h"

static bool tolerates_gpu_taint(const struct policy *policy, const json_t *toleration,
                                bool has_other_gpu)
{
    const char *key = member_text(toleration, "key");
    const char *effect = member_text(toleration, "effect");
    if (*key)
        return has_other_gpu ? gpu_is_nvidia(policy, key) : gpu_is_resource(policy, key);
    /* GPU taints are NoSchedule on every platform. */
    return !*effect || text_is(effect, "NoSchedule");
}

static void check(struct inspection *inspection)
{
    const struct policy *policy = inspection->scope->policy;
    const json_t *tolerations = member(inspection->pod->spec, "tolerations");
    if (!tolerations || inspection->requester->is_part)
        return;
    if (gpu_pod_has_nvidia(policy, inspection->requester))
        return;
    bool has_other_gpu = gpu_pod_has_any(policy, inspection->requester);
    JSON_EACH (toleration, tolerations) {
        const char *key = member_text(toleration, "key");
        if (tolerates_gpu_taint(policy, toleration, has_other_gpu))
            rule_report(inspection, NULL, text_format("spec.tolerations[%zu]", toleration_at), key,
                        text_format("requests no %sGPU but tolerates %s",
                                    has_other_gpu ? "NVIDIA " : "",
                                    *key ? text_quote(key) : "every taint"));
    }
}

/* Any claim lets a pod tolerate the GPU taint, as a pod does not say what its claims are for. */
static void check_claim(struct inspection *inspection)
{
    const struct claim *claim = inspection->claim;
    if (claim->requests.count == 0)
        rule_report(inspection, NULL, claim->field, "",
                    "asks for no device, yet lets its pod tolerate the GPU taint")
            ->remedy = "Request a device";
    LIST_EACH (const char, field, &claim->any_tolerations)
        rule_report(inspection, NULL, field, "", "tolerates every taint of a device");
}

const struct rule rule_gpu_toleration = {.check_pod = check,
                                         .check_claim = check_claim,
                                         .remedy = "Tolerate only the taints that it needs"};
