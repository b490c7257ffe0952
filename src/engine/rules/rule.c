#include "engine/rules/rule.h"

#include "base/arena.h"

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
    if (!inspection.requester)
        inspection.requester = inspection.pod;
    for (inspection.rule = 0; inspection.rule < RULE_COUNT; inspection.rule++)
        if (chosen & RULE_BIT(inspection.rule))
            run_rule(&inspection, rules[inspection.rule]);
    return inspection.violations;
}
