/* Ways to a GPU that the scheduler does not count. docs/threat-model.md lists each. */
#include "base/glob.h"
#include "engine/gpu.h"
#include "engine/kai.h"
#include "engine/rules/gpu_annotations.h"
#include "engine/rules/gpu_variables.h"
#include "engine/rules/rule.h"

#define REMOVE "Remove it"

/* The runtime compares by plain prefix, with no boundary at a slash. The mount's source can be
 * disguised, so only its destination counts. /var/run is most often a link to /run. */
static const char *const device_mounts[] = {
    "/var/run/nvidia-container-devices",
    "/run/nvidia-container-devices",
    NULL,
};

/* Requesting a GPU is the remedy only for one who has none, and may have one. */
static const char *remedy_without_gpu(const struct scope *scope)
{
    const json_t *most = scope->settings.json[SETTING_MAX_GPUS];
    const json_t *whole = member(scope->settings.json[SETTING_LIMITS], GPU_RESOURCE);
    bool may_request = (!most || json_integer_value(most)) && (!whole || json_integer_value(whole));
    return may_request ? REMOVE " and request " GPU_RESOURCE : REMOVE;
}

static void check_pod(struct inspection *inspection)
{
    size_t before = inspection->violations.count;
    gpu_annotations_check(inspection);

    JSON_EACH (volume, member(inspection->pod->spec, "volumes")) {
        const char *path = member_text(member(volume, "hostPath"), "path");
        if (*path && text_starts(path_clean(path), "/dev/nvidia"))
            rule_report(inspection, NULL, text_format("spec.volumes[%zu].hostPath", volume_at),
                        path, text_format("has the GPU device %s as a volume", text_quote(path)));
    }
    if (inspection->violations.count > before &&
        !gpu_pod_has_nvidia(inspection->scope->policy, inspection->pod))
        for (size_t i = before; i < inspection->violations.count; i++) {
            struct violation *violation = list_at(&inspection->violations, i);
            if (text_is(violation->remedy, REMOVE))
                violation->remedy = remedy_without_gpu(inspection->scope);
        }
}

static void check_claim(struct inspection *inspection)
{
    LIST_EACH (const char, field, &inspection->claim->admin_access)
        rule_report(inspection, NULL, field, "true",
                    "has adminAccess, which reaches devices that other namespaces hold");
}

static const char *remedy_for(const struct inspection *inspection,
                              const struct container *container)
{
    bool has_gpu = gpu_is_wanted(inspection->scope->policy, inspection->pod, container) ||
                   container_has_claim(container);
    /* An ephemeral container cannot request anything. */
    return has_gpu || container->role == CONTAINER_EPHEMERAL
               ? REMOVE
               : remedy_without_gpu(inspection->scope);
}

static void check_variables(struct inspection *inspection, const struct container *container)
{
    const struct policy *policy = inspection->scope->policy;
    const char *kai = kai_config_map(policy, inspection->pod, container, inspection->is_new);
    const char *remedy = NULL;
    JSON_EACH (variable, member(container->json, "env")) {
        if (!gpu_variable_opens_devices(policy, variable) || kai_sets_variable(kai, variable))
            continue;
        /* Profiles put their variables first, so an index would not be the author's. */
        const char *name = member_text(variable, "name");
        struct violation *violation =
            rule_report(inspection, container, text_format("env[%s]", text_quote(name)), name,
                        text_format("sets %s", text_escape(name, TEXT_SHOWN_MAX)));
        violation->item = name;
        if (text_is(name, VISIBLE_DEVICES) || text_starts(name, "DOCKER_RESOURCE_"))
            violation->remedy = remedy = remedy ? remedy : remedy_for(inspection, container);
    }
}

static void check_mounts(struct inspection *inspection, const struct container *container)
{
    const json_t *mounts = member(container->json, "volumeMounts");
    const char *remedy = NULL;
    JSON_EACH (mount, mounts) {
        const char *path = member_text(mount, "mountPath");
        /* The kubelet makes a relative path absolute. */
        if (!text_starts_any(path_clean(text_format("/%s", path)), device_mounts))
            continue;
        remedy = remedy ? remedy : remedy_for(inspection, container);
        rule_report(inspection, container, text_format("volumeMounts[%zu].mountPath", mount_at),
                    path, text_format("asks for devices by a mount at %s", text_quote(path)))
            ->remedy = remedy;
    }
}

/* The mutator hides every new container. One that is not hidden was added after it, or went round
 * it. */
static void check_hidden(struct inspection *inspection, const struct container *container)
{
    if (!inspection->is_hidden || map_get(&inspection->old_containers, container->name) ||
        gpu_is_requested(inspection->scope->policy, container) ||
        container_variable(container, VISIBLE_DEVICES) ||
        !scope_is_on(inspection->scope, SETTING_HIDE_GPUS))
        return;
    struct violation *violation =
        rule_report(inspection, container, "env", "",
                    "requests no GPU and does not set " VISIBLE_DEVICES ", so its image decides");
    violation->item = VISIBLE_DEVICES;
    violation->remedy = "Set " VISIBLE_DEVICES "=void";
}

/* A pod that names its node meets no scheduler, and the kubelet ignores a resource that its node
 * does not offer. The container would then escape hiding, yet call on no device plugin. A node
 * whose GPUs are handed out by DRA does not even offer nvidia.com/gpu. */
static void check_named_node(struct inspection *inspection, const struct container *container)
{
    if (!inspection->is_new || !*member_text(inspection->pod->spec, "nodeName"))
        return;
    struct list gpus = gpu_resources_of(inspection->scope->policy, container);
    const char *name = list_at(&gpus, 0);
    if (!name || !scope_is_on(inspection->scope, SETTING_HIDE_GPUS))
        return;
    struct violation *violation =
        rule_report(inspection, container, "resources.limits", name,
                    text_format("requests %s, which the node in spec.nodeName may not offer",
                                text_quote(name)));
    violation->remedy = CHOOSE_NODE_BY_SELECTOR;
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
                                     .check_claim = check_claim,
                                     .remedy = REMOVE};
