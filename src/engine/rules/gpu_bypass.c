/* Ways to a GPU that the scheduler does not count. docs/threat-model.md lists each. */
#include "base/glob.h"
#include "engine/gpu.h"
#include "engine/rules/gpu_variables.h"
#include "engine/rules/rule.h"

/* All are prefixes. The NVIDIA runtime, NRI plugins and CRI-O read them. */
static const char *const device_annotations[] = {
    "cdi.k8s.io/",     "nvidia.cdi.k8s.io",
    "devices.gke.io/", "io.kubernetes.cri-o.Devices",
    "devices.crio.io", NULL,
};

/* The runtime compares by plain prefix, with no boundary at a slash. The mount's source can be
 * disguised, so only its destination counts. /var/run is most often a link to /run. */
static const char *const device_mounts[] = {
    "/var/run/nvidia-container-devices",
    "/run/nvidia-container-devices",
    NULL,
};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text_starts(text, *prefixes))
            return true;
    return false;
}

static void check_pod(struct inspection *inspection)
{
    json_t *annotations = pod_annotations(inspection->pod);
    MEMBER_EACH (key, entry, annotations)
        if (starts_with_any(key, device_annotations))
            rule_report(inspection, NULL, text_format("metadata.annotations[%s]", text_quote(key)),
                        text_format("%s=%s", key, member_text(annotations, key)),
                        "asks for devices by annotation");

    const json_t *volumes = member(inspection->pod->spec, "volumes");
    JSON_EACH (volume, volumes) {
        const char *path = member_text(member(volume, "hostPath"), "path");
        if (*path && text_starts(path_clean(path), "/dev/nvidia"))
            rule_report(inspection, NULL, text_format("spec.volumes[%zu].hostPath", volume_at),
                        path, text_format("has the GPU device %s as a volume", text_quote(path)));
    }
}

static void check_variables(struct inspection *inspection, const struct container *container)
{
    const json_t *env = member(container->json, "env");
    JSON_EACH (variable, env) {
        const char *name = member_text(variable, "name");
        if (gpu_variable_opens_devices(variable))
            rule_report(inspection, container, text_format("env[%zu]", variable_at), name,
                        text_format("sets %s", text_escape(name, TEXT_SHOWN_MAX)));
    }
}

static void check_mounts(struct inspection *inspection, const struct container *container)
{
    const json_t *mounts = member(container->json, "volumeMounts");
    JSON_EACH (mount, mounts) {
        const char *path = member_text(mount, "mountPath");
        /* The kubelet makes a relative path absolute. */
        if (starts_with_any(path_clean(text_format("/%s", path)), device_mounts))
            rule_report(inspection, container, text_format("volumeMounts[%zu].mountPath", mount_at),
                        path, text_format("asks for devices by a mount at %s", text_quote(path)));
    }
}

/* The mutator hides every new container. One that is not hidden was added after it, or went round
 * it. */
static void check_hidden(struct inspection *inspection, const struct container *container)
{
    if (!inspection->is_mutated || map_get(&inspection->old_containers, container->name) ||
        gpu_is_requested(inspection->scope->policy, container) ||
        container_variable(container, VISIBLE_DEVICES) ||
        !scope_is_on(inspection->scope, SETTING_HIDE_GPUS))
        return;
    struct violation *violation =
        rule_report(inspection, container, "env", "",
                    "requests no GPU and does not set " VISIBLE_DEVICES ", so its image decides");
    violation->remedy = "Set " VISIBLE_DEVICES "=void";
}

/* A pod that names its node meets no scheduler, and the kubelet ignores a resource that its node
 * does not offer. A request for a MIG size that does not exist would then escape hiding, yet call
 * on no device plugin. nvidia.com/gpu is let through, as nearly every GPU node offers it. */
static void check_named_node(struct inspection *inspection, const struct container *container)
{
    if (!inspection->is_new || !*member_text(inspection->pod->spec, "nodeName"))
        return;
    struct list gpus = gpu_resources_of(inspection->scope->policy, container);
    LIST_EACH (const char, gpu, &gpus)
        if (text_is(gpu, GPU_RESOURCE))
            return;
    const char *name = list_at(&gpus, 0);
    if (!name || !scope_is_on(inspection->scope, SETTING_HIDE_GPUS))
        return;
    struct violation *violation =
        rule_report(inspection, container, "resources.limits", name,
                    text_format("requests %s, which the node in spec.nodeName may not offer",
                                text_quote(name)));
    violation->remedy = "Choose the node with a nodeSelector";
}

static void check_container(struct inspection *inspection, const struct container *container)
{
    check_variables(inspection, container);
    check_mounts(inspection, container);
    check_hidden(inspection, container);
    check_named_node(inspection, container);
}

const struct rule rule_gpu_bypass = {.check_pod = check_pod,
                                     .check_container = check_container,
                                     .remedy = "Remove it and request nvidia.com/gpu"};
