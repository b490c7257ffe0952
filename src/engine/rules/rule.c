#include "engine/rules/rule.h"

#include "base/arena.h"
#include "base/glob.h"

#define LIST_SHOWN_MAX 400 /* bytes */

#define RULE_ADDRESS(id, file, ...) &rule_##file,
const struct rule *const rules[] = {RULE_TABLE(RULE_ADDRESS)};

struct violation *rule_report(struct inspection *inspection, const struct container *container,
                              const char *field, const char *value, const char *does)
{
    struct violation *violation = ARENA_NEW(struct violation);
    *violation = (struct violation){
        .rule = inspection->rule,
        .container = container,
        .template = inspection->claim ? "" : inspection->pod->path,
        .field = inspection->claim ? field : pod_field(inspection->pod, container, field),
        .problem = text_format(
            "%s %s", inspection->claim ? "the claim" : container_describe(container), does),
        .remedy = rules[inspection->rule]->remedy,
        .value = value,
    };
    list_add(&inspection->violations, violation);
    return violation;
}

struct violation *rule_report_context(struct inspection *inspection,
                                      const struct container *container, const char *field,
                                      const char *value, const char *does)
{
    return rule_report(inspection, container,
                       text_format("%ssecurityContext.%s", container ? "" : "spec.", field), value,
                       does);
}

void rule_would_allow(struct violation *violation, enum setting_id setting, const char *key,
                      json_t *value)
{
    struct allowance *allowance = ARENA_NEW(struct allowance);
    *allowance = (struct allowance){setting, key, value};
    violation->allowance = allowance;
}

bool rule_list_matches(const json_t *patterns, const char *text)
{
    JSON_EACH (pattern, patterns)
        if (glob_match(json_string_value(pattern), text))
            return true;
    return false;
}

const char *rule_list_describe(const json_t *patterns)
{
    struct buffer text = {0};
    JSON_EACH (pattern, patterns)
        if (text.length <= LIST_SHOWN_MAX)
            buffer_format(&text, "%s%s", pattern_at ? ", " : "", json_string_value(pattern));
    return text_escape(buffer_text(&text), LIST_SHOWN_MAX);
}

const char *rule_list_allows(enum setting_id setting, const json_t *patterns)
{
    if (json_array_size(patterns) == 0)
        return text_format("and %s allows none", setting_keys[setting]);
    return text_format("and %s allows only %s", setting_keys[setting],
                       rule_list_describe(patterns));
}

enum rule_id rule_including(enum rule_id rule)
{
    enum rule_id wider = 0;
    while (wider < RULE_COUNT && !(rules[wider]->includes & RULE_BIT(rule)))
        wider++;
    return wider;
}

rule_set rules_with_included(rule_set chosen)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        chosen |= chosen & RULE_BIT(rule) ? rules[rule]->includes : 0;
    return chosen;
}

const char *violation_identify(const struct violation *violation)
{
    return text_format("%d %s %s", violation->rule, violation->field, violation->value);
}

struct map violations_identify(struct list violations)
{
    struct map known = {0};
    LIST_EACH (const struct violation, violation, &violations)
        set_add(&known, violation_identify(violation));
    return known;
}

static void check_context(struct inspection *inspection, const struct rule *rule,
                          const struct container *container)
{
    const json_t *context = pod_security_context(inspection->pod, container);
    if (context)
        rule->check_context(inspection, container, context);
}

static void run_rule(struct inspection *inspection, const struct rule *rule)
{
    if (inspection->claim) {
        if (rule->check_claim)
            rule->check_claim(inspection);
        return;
    }
    if (rule->check_pod)
        rule->check_pod(inspection);
    if (rule->check_context)
        check_context(inspection, rule, NULL);
    POD_EACH_CONTAINER (container, inspection->pod) {
        if (rule->check_container)
            rule->check_container(inspection, container);
        if (rule->check_context)
            check_context(inspection, rule, container);
    }
}

struct list rules_inspect(struct inspection inspection, rule_set chosen)
{
    rule_set with_setting = 0;
    for (enum setting_id id = 0; inspection.scope && id < SETTING_COUNT; id++)
        with_setting |= scope_may_set(inspection.scope, id) ? RULE_BIT(setting_rules[id]) : 0;
    if (!inspection.requester)
        inspection.requester = inspection.pod;
    for (inspection.rule = 0; chosen >> inspection.rule && inspection.rule < RULE_COUNT;
         inspection.rule++) {
        const struct rule *rule = rules[inspection.rule];
        if (RULE_BIT(inspection.rule) & (rule->needs_setting ? chosen & with_setting : chosen))
            run_rule(&inspection, rule);
    }
    return inspection.violations;
}
