#include "engine/rules/gpu_annotations.h"

#include <string.h>

#include "base/glob.h"

/* The NVIDIA runtime, NRI plugins and CRI-O read keys that start with these. */
static const char *const prefixes[] = {
    "cdi.k8s.io/",     "nvidia.cdi.k8s.io",
    "devices.gke.io/", "io.kubernetes.cri-o.Devices",
    "devices.crio.io", NULL,
};

/* containerd's NRI device injector reads each of these under each of its two domains. */
static const char *const injected[] = {
    "cdi-devices.", "devices.", "mounts.", "sysctl.", "network-devices.", NULL,
};

static bool asks_for_devices(const char *key)
{
    for (const char *const *kind = injected; *kind; kind++)
        if (text_starts(key, *kind) && (text_starts(key + strlen(*kind), "nri.io") ||
                                        text_starts(key + strlen(*kind), "noderesource.dev")))
            return true;
    return text_starts_any(key, prefixes);
}

/* Whether gpuAnnotations keeps the key for users other than the requester. */
static bool is_for_others(const struct scope *scope, const char *key)
{
    bool is_listed = false;
    MEMBER_EACH (pattern, users, scope->policy->gpu_annotations) {
        if (!glob_match(pattern, key))
            continue;
        is_listed = true;
        if (rule_list_matches(users, scope->facts->user))
            return false;
    }
    return is_listed;
}

static struct violation *report(struct inspection *inspection, const char *key, const char *does)
{
    return rule_report(
        inspection, NULL, text_format("metadata.annotations[%s]", text_quote(key)),
        text_format("%s=%s", key, member_text(pod_annotations(inspection->pod), key)), does);
}

void gpu_annotations_check(struct inspection *inspection)
{
    const json_t *own = pod_annotations(inspection->pod);
    const json_t *old = inspection->old ? pod_annotations(inspection->old) : NULL;
    /* Who wrote a stored pod's annotations is not known. */
    bool is_written = inspection->is_new || inspection->old;
    MEMBER_EACH (key, value, own) {
        if (asks_for_devices(key))
            report(inspection, key, "asks for devices by annotation");
        else if (is_written && is_for_others(inspection->scope, key) &&
                 !(member_exists(old, key) &&
                   text_is(member_text(own, key), member_text(old, key))))
            report(inspection, key, "sets an annotation by which a scheduler hands out GPUs")
                ->remedy = "Leave it to the scheduler";
    }
    MEMBER_EACH (key, value, old)
        if (!member_exists(own, key) && is_for_others(inspection->scope, key))
            report(inspection, key, "drops an annotation by which a scheduler counts GPUs")
                ->remedy = "Leave it to the scheduler";
}
