/* GPUs are counted as the scheduler counts each resource: containers and sidecars add up, while an
 * ordinary init container runs alone, beside the sidecars that started before it. */
#include <inttypes.h>

#include "base/arena.h"
#include "engine/gpu.h"
#include "engine/rules/rule.h"
#include "k8s/quantity.h"

/* Past int64 the scheduler and the kubelet read an amount, or a sum, as none. The container would
 * then run on any node with its image's variable. No node comes near this many. */
#define GPUS_MAX INT32_MAX

struct tally {
    int64_t running;
    int64_t peak;
};

static void count(struct map *tallies, const struct container *container, const char *resource)
{
    struct tally *tally = map_get(tallies, resource);
    if (!tally) {
        tally = ARENA_NEW(struct tally);
        map_put(tallies, resource, tally);
    }
    int64_t with_it = quantity_add(tally->running, container_amount(container, resource));
    if (with_it > tally->peak)
        tally->peak = with_it;
    if (container->role != CONTAINER_INIT ||
        text_is(member_text(container->json, "restartPolicy"), "Always"))
        tally->running = with_it;
}

static void check(struct inspection *inspection)
{
    struct map tallies = {0};
    POD_EACH_CONTAINER (container, inspection->pod) {
        struct list names = container_resource_names(container);
        LIST_EACH (const char, name, &names)
            if (gpu_is_resource(inspection->scope->policy, name))
                count(&tallies, container, name);
    }
    int64_t total = 0;
    LIST_EACH (const struct tally, tally, &tallies.values)
        total = quantity_add(total, tally->peak);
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
