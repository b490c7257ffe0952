#include "analysis/lint/settings.h"

#include "engine/gpu.h"

void lint_hiding(struct lint *lint, const struct tenant *tenant)
{
    struct settings settings = lint->policy->settings;
    bool sets_mode = tenant && (tenant->sets_modes & RULE_BIT(RULE_GPU_BYPASS));
    if (tenant && !sets_mode && !tenant->settings.values[SETTING_HIDE_GPUS])
        return;
    if (tenant)
        tenant_apply(tenant, &settings);
    const struct node *hide = settings.values[SETTING_HIDE_GPUS];
    if (hide && json_is_true(hide->value) && settings.modes[RULE_GPU_BYPASS] != MODE_ENFORCE)
        lint_report(
            lint, "hiding-without-bypass",
            lint_later(lint, hide,
                       sets_mode ? tenant->origin : lint_mode_origin(lint, RULE_GPU_BYPASS)),
            "hideUnrequestedGPUs is on but gpuBypass is not enforced, so a pod can "
            "set " VISIBLE_DEVICES " itself");
}
