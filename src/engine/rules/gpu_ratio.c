/* A pod that takes most of a node's CPUs or memory for one GPU strands the node's other GPUs. */
#include "engine/gpu.h"
#include "engine/rules/rule.h"
#include "k8s/quantity.h"

/* A MIG slice and a share count as one each. A pod does not say what its claims hold, so they count
 * as one each too, where it requests no GPU: beside one, they are most often network cards. */
static int64_t gpus_of(const struct policy *policy, const struct pod *pod)
{
    int64_t gpus = gpu_count(policy, pod);
    struct map named = {0};
    JSON_EACH (claim, gpus ? NULL : member(pod->spec, "resourceClaims"))
        gpus += !member(claim, "resourceClaimName") ||
                set_add(&named, member_text(claim, "resourceClaimName"));
    return gpus;
}

static void check(struct inspection *inspection)
{
    const struct pod *pod = inspection->pod;
    int64_t gpus = gpus_of(inspection->scope->policy, pod);
    MEMBER_EACH (name, each, gpus ? scope_setting(inspection->scope, SETTING_PER_GPU) : NULL) {
        int64_t asked = pod_request_milli(pod, name);
        int64_t asked_for_each = asked / gpus + (asked % gpus != 0);
        if (asked_for_each <= quantity_milli(each))
            continue;
        bool is_cpu = text_is(name, "cpu");
        /* A resize that asks for less is no new violation. */
        bool grows = inspection->old && asked > pod_request_milli(inspection->old, name);
        struct violation *violation = rule_report(
            inspection, NULL,
            text_format("spec.containers[*].resources.requests[%s]", text_quote(name)),
            grows ? "more" : "",
            text_format("requests %s %s for %lld GPU%s, and maxPerGPU allows %s for each",
                        quantity_spell_milli(asked, !is_cpu), name, (long long)gpus,
                        gpus == 1 ? "" : "s", json_string_value(each)));
        int64_t whole = quantity_add(asked_for_each, 999) / 1000 * 1000;
        rule_would_allow(
            violation, SETTING_PER_GPU, name,
            json_string(quantity_spell_milli(is_cpu ? asked_for_each : whole, !is_cpu)));
    }
}

const struct rule rule_gpu_ratio = {
    .check_pod = check, .needs_setting = true, .remedy = "Request less of it"};
