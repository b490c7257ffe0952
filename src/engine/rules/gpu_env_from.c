/* A ConfigMap or Secret can hold NVIDIA_VISIBLE_DEVICES, which wins over the device plugin's, and a
 * webhook cannot see its keys. A container without a GPU is covered by hiding, as `env` wins. */
#include "engine/gpu.h"
#include "engine/kai.h"
#include "engine/rules/gpu_variables.h"
#include "engine/rules/rule.h"

static void check(struct inspection *inspection, const struct container *container)
{
    const struct policy *policy = inspection->scope->policy;
    const json_t *sources = member(container->json, "envFrom");
    if (!sources || !gpu_is_wanted(policy, inspection->pod, container))
        return;
    const char *kai = kai_config_map(policy, inspection->pod, container, inspection->is_new);
    JSON_EACH (source, sources) {
        const char *prefix = member_text(source, "prefix");
        const char *config_map = member_text(member(source, "configMapRef"), "name");
        const char *secret = member_text(member(source, "secretRef"), "name");
        if (!gpu_variable_could_start_with(policy, prefix) || kai_sets_source(kai, source))
            continue;
        struct violation *violation =
            rule_report(inspection, container, text_format("envFrom[%zu]", source_at), prefix,
                        "has a GPU and an envFrom that could choose its devices");
        /* The API server rejects an entry that names both, or neither. */
        if (!*config_map != !*secret)
            violation->item = *secret ? secret : config_map;
    }
}

const struct rule rule_gpu_env_from = {
    .check_container = check,
    .remedy = "List the variables that it needs under env, each with valueFrom; or give the entry "
              "a prefix, which renames them"};
