#include "analysis/lint/settings.h"

#include <string.h>

#include "analysis/lint/stand_ins.h"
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

static bool enforces(const struct settings *settings, enum rule_id rule)
{
    return lint_enforced(settings) & RULE_BIT(rule);
}

/* `{}` takes back what an earlier entry set. */
static bool has(const struct level *level, enum setting_id id)
{
    const json_t *value = level->settings.json[id];
    return value && (!json_is_object(value) || json_object_size(value) > 0);
}

static void lint_hiding(struct lint *lint, const struct level *level)
{
    if (hides(level) && !enforces(&level->settings, RULE_GPU_BYPASS) &&
        (level->own->values[SETTING_HIDE_GPUS] || sets_mode(level, RULE_GPU_BYPASS)))
        lint_report(lint, "hiding-without-bypass",
                    lint_later(lint, level->settings.values[SETTING_HIDE_GPUS],
                               mode_origin(lint, level, RULE_GPU_BYPASS)),
                    "hideUnrequestedGPUs is on but gpuBypass is not enforced, so a pod can "
                    "set " VISIBLE_DEVICES " itself");
}

/* A limit may stand at the top for the tenants that enforce it. */
static bool is_enforced_by_a_tenant(const struct lint *lint, enum rule_id rule)
{
    LIST_EACH (const struct tenant, tenant, &lint->policy->tenants)
        if (enforces(&tenant->settings, rule) && !tenant_has_expired(tenant, lint->now))
            return true;
    return false;
}

/* An entry that only relaxes the rule means to lift the limit, and is not at fault. */
static void lint_limit_mode(struct lint *lint, const struct level *level, enum setting_id id)
{
    enum rule_id rule = setting_rules[id];
    if (rule == RULE_NONE || !level->own->values[id] || !has(level, id) ||
        enforces(&level->settings, rule) || (!level->tenant && is_enforced_by_a_tenant(lint, rule)))
        return;
    lint_report(lint, "limit-not-enforced",
                lint_later(lint, level->own->values[id], mode_origin(lint, level, rule)),
                text_format("%s is set, but %s is not enforced, so %s", setting_keys[id],
                            rule_names[rule],
                            id == SETTING_QUOTA ? "a GPU that it omits has no limit"
                                                : "it holds no pod back"));
}

static void lint_limits_in_sight(struct lint *lint, const struct level *level)
{
    for (enum setting_id id = 0; id < SETTING_COUNT && !hides(level); id++) {
        enum rule_id rule = setting_rules[id];
        if (rule == RULE_NONE || !text_starts(rule_names[rule], "gpu") ||
            id == SETTING_MAX_CLAIMS || !has(level, id) || !enforces(&level->settings, rule) ||
            !(level->own->values[id] || level->own->values[SETTING_HIDE_GPUS]))
            continue;
        lint_report(
            lint, "limit-without-hiding",
            lint_later(lint, level->settings.values[id], level->settings.values[SETTING_HIDE_GPUS]),
            text_format(
                "%s is set, but hideUnrequestedGPUs is off, so a pod that requests no GPU can "
                "use any on its node; turn it on",
                setting_keys[id]));
        return;
    }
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
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        lint_limit_mode(lint, level, id);
    lint_limits_in_sight(lint, level);
    lint_limit_names(lint, level);
    lint_images(lint, "allowedImages has", level->own->values[SETTING_IMAGES], false);
}

void lint_tenant_settings(struct lint *lint, const struct tenant *tenant, struct settings around)
{
    struct level level = {&tenant->settings, around, tenant};
    tenant_apply(tenant, &level.settings);
    lint_level(lint, &level);
}

void lint_settings(struct lint *lint)
{
    const struct policy *policy = lint->policy;
    lint_level(lint, &(struct level){&policy->settings, policy->settings});
    const struct node *scheduler = list_at(node_items(policy->merged, "kaiSchedulers"), 0);
    if (scheduler)
        lint_report(lint, "editable-share", scheduler,
                    "KAI names a fraction's GPU in a ConfigMap of the pod's namespace: a tenant "
                    "who can edit that ConfigMap can take every GPU of the node");
}
