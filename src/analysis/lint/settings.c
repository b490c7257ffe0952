#include "analysis/lint/settings.h"

#include <string.h>

#include "base/glob.h"
#include "engine/gpu.h"

#define MIG_CLASS "mig.nvidia.com"

/* The top of the policy, or a tenant entry. */
struct level {
    const struct settings *own;  /* what it sets itself */
    struct settings settings;    /* what then holds */
    const struct tenant *tenant; /* or NULL */
};

static bool sets_mode(const struct level *level, enum rule_id rule)
{
    return level->tenant && (level->tenant->sets_modes & RULE_BIT(rule));
}

static const struct node *mode_origin(const struct lint *lint, const struct level *level,
                                      enum rule_id rule)
{
    return sets_mode(level, rule) ? level->tenant->origin : lint_mode_origin(lint, rule);
}

static bool hides(const struct level *level)
{
    return json_is_true(level->settings.json[SETTING_HIDE_GPUS]);
}

/* `{}` takes back what an earlier entry set. */
static bool has(const struct level *level, enum setting_id id)
{
    const json_t *value = level->settings.json[id];
    return value && (!json_is_object(value) || json_object_size(value) > 0);
}

static void lint_hiding(struct lint *lint, const struct level *level)
{
    if (hides(level) && level->settings.modes[RULE_GPU_BYPASS] != MODE_ENFORCE &&
        (level->own->values[SETTING_HIDE_GPUS] || sets_mode(level, RULE_GPU_BYPASS)))
        lint_report(lint, "hiding-without-bypass",
                    lint_later(lint, level->settings.values[SETTING_HIDE_GPUS],
                               mode_origin(lint, level, RULE_GPU_BYPASS)),
                    "hideUnrequestedGPUs is on but gpuBypass is not enforced, so a pod can "
                    "set " VISIBLE_DEVICES " itself");
}

static void lint_limit(struct lint *lint, const struct level *level, enum setting_id id,
                       enum rule_id rule)
{
    const struct node *origin = level->settings.values[id];
    if (!has(level, id))
        return;
    if (level->settings.modes[rule] != MODE_ENFORCE &&
        (level->own->values[id] || sets_mode(level, rule)))
        lint_report(lint, "limit-not-enforced",
                    lint_later(lint, origin, mode_origin(lint, level, rule)),
                    text_format("%s is set, but %s is not enforced, so it holds no pod back",
                                setting_keys[id], rule_names[rule]));
    else if (id != SETTING_MAX_CLAIMS && !hides(level) &&
             (level->own->values[id] || level->own->values[SETTING_HIDE_GPUS]))
        lint_report(
            lint, "limit-without-hiding",
            lint_later(lint, origin, level->settings.values[SETTING_HIDE_GPUS]),
            text_format(
                "%s is set, but hideUnrequestedGPUs is off, so a pod that requests no GPU can "
                "use any on its node; turn it on",
                setting_keys[id]));
}

static void lint_limit_names(struct lint *lint, const struct level *level)
{
    const struct node *origin = level->own->values[SETTING_LIMITS];
    bool caps_class = false, caps_mig = false, caps_mig_class = false;
    MEMBER_EACH (pattern, limit, origin ? level->settings.json[SETTING_LIMITS] : NULL) {
        caps_class |= gpu_is_class(lint->policy, pattern) && json_integer_value(limit) > 0;
        caps_mig |= text_starts(pattern, "nvidia.com/mig-");
        caps_mig_class |= glob_match(pattern, MIG_CLASS);
        if (node_get(origin, pattern) && !strpbrk(pattern, "./*") &&
            !gpu_is_class(lint->policy, pattern))
            lint_report(lint, "no-effect", node_get(origin, pattern),
                        text_format("gpuLimits names \"%s\", which is neither an extended resource "
                                    "nor a GPU device class",
                                    pattern));
    }
    bool bars_claims = has(level, SETTING_MAX_CLAIMS) &&
                       json_integer_value(level->settings.json[SETTING_MAX_CLAIMS]) == 0;
    if (caps_class && !has(level, SETTING_MAX_CLAIMS))
        lint_report(lint, "claims-not-limited", origin,
                    "gpuLimits counts each claim alone, and maxClaimsPerPod is not set, so a pod "
                    "can hold any number");
    if (caps_class && caps_mig && !caps_mig_class && !bars_claims)
        lint_report(lint, "claims-not-limited", origin,
                    "gpuLimits caps MIG resources but not the device class " MIG_CLASS
                    ", so a claim can take any");
}

static void lint_level(struct lint *lint, const struct level *level)
{
    lint_hiding(lint, level);
    lint_limit(lint, level, SETTING_LIMITS, RULE_GPU_LIMIT);
    lint_limit(lint, level, SETTING_MAX_CLAIMS, RULE_GPU_LIMIT);
    lint_limit(lint, level, SETTING_POOL, RULE_GPU_POOL);
    lint_limit(lint, level, SETTING_RUNTIME, RULE_GPU_RUNTIME);
    lint_limit_names(lint, level);
}

static void lint_tenant(struct lint *lint, const struct tenant *tenant)
{
    const struct namespaces *untrusted = tenant->namespaces->untrusted;
    if (untrusted)
        lint_report(
            lint, "untrusted-labels", lint_later(lint, tenant->origin, untrusted->origin),
            text_format(
                "a tenant entry rests on the labels of \"@%s\", which is not labelsTrusted: a "
                "tenant who can label a namespace can leave or join it",
                untrusted->name));
    struct level level = {&tenant->settings, lint_settings_in(lint, tenant->namespaces), tenant};
    tenant_apply(tenant, &level.settings);
    lint_level(lint, &level);
}

void lint_settings(struct lint *lint)
{
    const struct policy *policy = lint->policy;
    lint_level(lint, &(struct level){&policy->settings, policy->settings});
    LIST_EACH (const struct tenant, tenant, &policy->tenants)
        lint_tenant(lint, tenant);
    const struct node *scheduler = list_at(node_items(policy->merged, "kaiSchedulers"), 0);
    if (scheduler)
        lint_report(lint, "editable-share", scheduler,
                    "KAI names a fraction's GPU in a ConfigMap of the pod's namespace: a tenant "
                    "who can edit "
                    "that ConfigMap can take every GPU of the node");
}
