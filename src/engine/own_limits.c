#include "engine/own_limits.h"

#include "base/text.h"

/* As a policy would write it on one line, without the quotes. */
static const char *spell(const json_t *value)
{
    struct list parts = {0};
    JSON_EACH (item, value)
        list_add(&parts, spell(item));
    MEMBER_EACH (key, item, value)
        list_add(&parts, text_format("%s: %s", key, spell(item)));
    if (json_is_array(value) || json_is_object(value))
        return text_format(json_is_array(value) ? "[%s]" : "{%s}", text_join(&parts, ", "));
    return json_is_string(value) ? json_string_value(value) : json_to_line(value);
}

static const char *describe_rules(struct scope *scope)
{
    rule_set enforced = 0;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        enforced |= scope_would_enforce(scope, rule) ? RULE_BIT(rule) : 0;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (setting_rules[id] != RULE_PRIORITY_CLASS)
            enforced &= ~RULE_BIT(setting_rules[id]);
    const char *group = (~enforced & rule_set_named("restricted")) ? "baseline" : "restricted";
    bool has_group = !(~enforced & rule_set_named(group));
    struct list names = rule_set_names(has_group ? enforced & ~rule_set_named(group) : enforced);
    if (has_group)
        list_add(&names, group);
    return text_format("rules %s: %s", scope->policy->is_trial ? "on trial" : "enforced",
                       names.count ? text_join(&names, ", ") : "none");
}

struct list own_limits(struct scope *scope, const struct pod *pod)
{
    struct list lines = {0};
    if (!scope->facts->is_dry_run ||
        !text_is(member_text(pod_annotations(pod), ANNOTATION_EXPLAIN), "true"))
        return lines;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        enum rule_id rule = setting_rules[id];
        const json_t *value = rule == RULE_NONE ? NULL : scope_setting(scope, id);
        if (!value)
            continue;
        enum mode mode =
            id == SETTING_QUOTA && scope_quota(scope) ? MODE_ENFORCE : scope_mode(scope, rule);
        if (mode != MODE_IGNORE)
            list_add(&lines, text_format("%s: %s%s", setting_keys[id], spell(value),
                                         mode == MODE_ENFORCE ? "" : " (not enforced)"));
    }
    if (lines.count == 0)
        list_add(&lines, "no limit is set for this pod");
    list_add(&lines, describe_rules(scope));
    return lines;
}
