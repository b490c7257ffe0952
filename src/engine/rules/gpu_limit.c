/* A claim is counted when it is made, so a pod's claims are never looked up. */
#include <inttypes.h>
#include <string.h>

#include "base/arena.h"
#include "base/glob.h"
#include "engine/gpu.h"
#include "engine/rules/rule.h"
#include "k8s/quantity.h"

/* Past int64 the scheduler and the kubelet read an amount, or a sum, as none. The container would
 * then run on any node with its image's variable. No node comes near this many. */
#define GPUS_MAX INT32_MAX

/* Each demand is a list of struct amount, of which the largest counts. */
struct demands {
    struct list lists;
    const char *field;
    const json_t *limits;
    const struct policy *policy;
};

/* With `pattern` NULL, whether it is a GPU. A star stands for all but the resources that ask for a
 * share, which are megabytes or percent. Whole GPUs are the same by either name, unless the class
 * has its own entry. */
static bool is_counted(const struct demands *demands, const char *pattern,
                       const struct amount *asked)
{
    if (!pattern)
        return asked->is_gpu;
    const char *class = gpu_class_of(asked->name);
    if (text_is(class, GPU_CLASS) && glob_match(pattern, GPU_RESOURCE) &&
        !member(demands->limits, class) && !member(demands->limits, asked->name))
        return true;
    return (asked->is_gpu || !strchr(pattern, '*') ||
            !glob_match_any(&demands->policy->share_resources, asked->name)) &&
           (glob_match(pattern, asked->name) || glob_match(pattern, class));
}

static int64_t total_of(const struct demands *demands, const char *pattern)
{
    int64_t total = 0;
    LIST_EACH (const struct list, choices, &demands->lists) {
        int64_t most = 0;
        LIST_EACH (const struct amount, asked, choices)
            if (asked->count > most && is_counted(demands, pattern, asked))
                most = asked->count;
        total = quantity_add(total, most);
    }
    return total;
}

static const char *describe_limits(const json_t *limits)
{
    struct list entries = {0};
    MEMBER_EACH (pattern, limit, limits)
        list_add(&entries, text_format("%s of %s", json_to_line(limit), pattern));
    return text_escape(text_join(&entries, ", "), 400);
}

/* A quota counts each name by itself, so one that it omits would be free. */
static void check_quota(struct inspection *inspection, const struct demands *demands)
{
    const json_t *quota = scope_setting(inspection->scope, SETTING_QUOTA);
    struct map omitted = {0};
    LIST_EACH (const struct list, choices, &demands->lists)
        LIST_EACH (const struct amount, asked, choices)
            if (quota && asked->is_gpu && asked->count && !member(quota, gpu_class_of(asked->name)))
                set_add(&omitted, asked->name);
    LIST_EACH (const char, name, &omitted.values) {
        struct violation *violation = rule_report(
            inspection, NULL, demands->field, name,
            text_format("requests %s, and gpuQuota allows %s%s", text_quote(name),
                        json_object_size(quota) ? "only " : "no GPU", describe_limits(quota)));
        violation->remedy = "Request one that it names";
    }
}

static void check_demands(struct inspection *inspection, struct demands *demands)
{
    demands->policy = inspection->scope->policy;
    int64_t total = total_of(demands, NULL);
    if (total > GPUS_MAX) {
        rule_report(inspection, NULL, demands->field, "",
                    "requests more GPUs than any node could hold")
            ->is_absolute = true;
        return;
    }
    const json_t *most = total ? scope_setting(inspection->scope, SETTING_MAX_GPUS) : NULL;
    if (most && total > json_integer_value(most))
        rule_would_allow(
            rule_report(inspection, NULL, demands->field, text_format("%" PRId64, total),
                        text_format("requests %" PRId64 " GPU%s, and maxGPUsPerPod is %s", total,
                                    total == 1 ? "" : "s", json_to_line(most))),
            SETTING_MAX_GPUS, NULL, json_integer(total));
    if (total)
        check_quota(inspection, demands);

    demands->limits =
        demands->lists.count ? scope_setting(inspection->scope, SETTING_LIMITS) : NULL;
    MEMBER_EACH (pattern, limit, demands->limits) {
        int64_t amount = total_of(demands, pattern);
        if (amount > json_integer_value(limit))
            rule_would_allow(
                rule_report(inspection, NULL, demands->field,
                            text_format("%s=%" PRId64, pattern, amount),
                            text_format("requests %" PRId64 " of %s, and gpuLimits allows %s",
                                        amount, pattern, describe_limits(demands->limits))),
                SETTING_LIMITS, pattern, json_integer(amount));
    }
}

static void check_claims_per_pod(struct inspection *inspection)
{
    size_t claims = json_array_size(member(inspection->pod->spec, "resourceClaims"));
    const json_t *most = claims ? scope_setting(inspection->scope, SETTING_MAX_CLAIMS) : NULL;
    if (most && claims > (size_t)json_integer_value(most))
        rule_would_allow(
            rule_report(inspection, NULL, "spec.resourceClaims", text_format("%zu", claims),
                        text_format("has %zu claim%s, and maxClaimsPerPod is %s", claims,
                                    claims == 1 ? "" : "s", json_to_line(most))),
            SETTING_MAX_CLAIMS, NULL, json_integer((json_int_t)claims));
}

static void check_pod(struct inspection *inspection)
{
    struct demands demands = {.field = "spec.containers[*].resources.limits"};
    struct list amounts = gpu_amounts(inspection->scope->policy, inspection->pod);
    LIST_EACH (const struct amount, amount, &amounts) {
        struct list *alone = ARENA_NEW(struct list);
        list_add(alone, amount);
        list_add(&demands.lists, alone);
    }
    check_demands(inspection, &demands);
    check_claims_per_pod(inspection);
}

static void check_claim(struct inspection *inspection)
{
    struct demands demands = {.field = inspection->claim->field};
    LIST_EACH (const struct list, request, &inspection->claim->requests) {
        struct list *choices = ARENA_NEW(struct list);
        LIST_EACH (const struct claim_choice, choice, request) {
            struct amount *amount = ARENA_NEW(struct amount);
            *amount = (struct amount){choice->device_class,
                                      gpu_is_class(inspection->scope->policy, choice->device_class),
                                      choice->count};
            list_add(choices, amount);
        }
        list_add(&demands.lists, choices);
    }
    check_demands(inspection, &demands);
}

const struct rule rule_gpu_limit = {
    .check_pod = check_pod, .check_claim = check_claim, .remedy = "Request fewer"};
