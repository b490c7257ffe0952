#include <inttypes.h>

#include "engine/gpu.h"
#include "engine/rules/rule.h"

/* Past int64 the scheduler and the kubelet read an amount, or a sum, as none. The container would
 * then run on any node with its image's variable. No node comes near this many. */
#define GPUS_MAX INT32_MAX

static void check(struct inspection *inspection)
{
    int64_t total = gpu_count(inspection->scope->policy, inspection->pod);
    const char *field = "spec.containers[*].resources.limits";
    if (total > GPUS_MAX) {
        rule_report(inspection, NULL, field, "", "requests more GPUs than any node could hold")
            ->is_absolute = true;
        return;
    }
    const struct node *limit = total ? scope_setting(inspection->scope, SETTING_MAX_GPUS) : NULL;
    if (limit && total > json_integer_value(limit->value))
        rule_report(inspection, NULL, field, text_format("%" PRId64, total),
                    text_format("requests %" PRId64 " GPU%s, and maxGPUsPerPod is %s", total,
                                total == 1 ? "" : "s", json_to_line(limit->value)));
}

const struct rule rule_gpu_limit = {.check_pod = check, .remedy = "Request fewer"};
