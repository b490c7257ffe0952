/* A ConfigMap or Secret can hold NVIDIA_VISIBLE_DEVICES, which wins over the device plugin's, and a
 * webhook cannot see its keys. A container without a GPU is covered by hiding, as `env` wins. */
#include "engine/gpu.h"
#include "engine/rules/gpu_variables.h"
#include "engine/rules/rule.h"

static void check(struct inspection *inspection, const struct container *container)
{
    const struct policy *policy = inspection->scope->policy;
    const json_t *sources = member(container->json, "envFrom");
    /* Counting a GPU that a rename will bring keeps the rename from changing the verdict. */
    if (!sources ||
        !(gpu_is_requested(policy, container) || gpu_resources_of(policy, container).count))
        return;
    JSON_EACH (source, sources) {
        const char *prefix = member_text(source, "prefix");
        if (gpu_variable_could_start_with(prefix))
            rule_report(inspection, container, text_format("envFrom[%zu]", source_at), prefix,
                        "has a GPU and an envFrom that could choose its devices");
    }
}

const struct rule rule_gpu_env_from = {.check_container = check,
                                       .remedy = "Give the entry a prefix such as APP_"};
