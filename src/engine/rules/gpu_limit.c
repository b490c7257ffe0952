/* GPUs are counted as the scheduler counts each resource: containers and sidecars add up, while an
 * ordinary init container runs alone, beside the sidecars that started before it. */
#include <inttypes.h>

#include "base/arena.h"
#include "engine/rules/rule.h"
#include "k8s/quantity.h"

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
    int64_t limit = inspection->scope->settings.max_gpus;
    if (limit == NO_GPU_LIMIT)
        return;
    struct map tallies = {0};
    POD_EACH_CONTAINER (container, inspection->pod) {
        struct list names = container_resource_names(container);
        LIST_EACH (const char, name, &names)
            if (policy_is_gpu(inspection->scope->policy, name))
                count(&tallies, container, name);
    }
    int64_t total = 0;
    LIST_EACH (const struct tally, tally, &tallies.values)
        total = quantity_add(total, tally->peak);
    if (total > limit)
        rule_report(inspection, NULL, "spec.containers[*].resources.limits",
                    text_format("%" PRId64, total),
                    text_format("requests %" PRId64 " GPU%s, and maxGPUsPerPod is %" PRId64, total,
                                total == 1 ? "" : "s", limit));
}

const struct rule rule_gpu_limit = {.check_pod = check, .remedy = "Request fewer"};
