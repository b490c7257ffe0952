#include <string.h>

#include "cli/report/report.h"

#define RULE_WIDTH_MIN 14

struct tally {
    const char *namespace;
    size_t objects[RULE_COUNT];
    enum mode modes[RULE_COUNT];
};

void summary_add(struct report *report, const struct result *result)
{
    if (result->decision.violations.count == 0)
        return;
    struct tally *tally = map_get(&report->summary, result->namespace);
    if (!tally) {
        struct arena *own = arena_switch(report->arena);
        tally = ARENA_NEW(struct tally);
        tally->namespace =
            *result->namespace ? text_escape(result->namespace, TEXT_SHOWN_MAX) : "(cluster)";
        map_put(&report->summary, result->namespace, tally);
        arena_switch(own);
    }
    rule_set counted = 0;
    LIST_EACH (const struct violation, violation, &result->decision.violations) {
        tally->objects[violation->rule] += !(counted & RULE_BIT(violation->rule));
        tally->modes[violation->rule] = violation->mode;
        counted |= RULE_BIT(violation->rule);
    }
}

void summary_print(const struct report *report)
{
    struct list namespaces = map_sorted_keys(&report->summary);
    int width = (int)strlen("NAMESPACE");
    LIST_EACH (const struct tally, tally, &report->summary.values)
        if ((int)strlen(tally->namespace) > width)
            width = (int)strlen(tally->namespace);
    if (namespaces.count == 0)
        return;
    int rule_width = RULE_WIDTH_MIN;
    LIST_EACH (const struct tally, tally, &report->summary.values)
        for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
            if (tally->objects[rule] && (int)strlen(rule_names[rule]) > rule_width)
                rule_width = (int)strlen(rule_names[rule]);
    printf("\n%-*s  %-*s  %-7s  %s\n", width, "NAMESPACE", rule_width, "RULE", "MODE", "OBJECTS");
    LIST_EACH (const char, namespace, &namespaces) {
        const struct tally *tally = map_get(&report->summary, namespace);
        for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
            if (tally->objects[rule])
                printf("%-*s  %-*s  %-7s  %zu\n", width, tally->namespace, rule_width,
                       rule_names[rule], mode_names[tally->modes[rule]], tally->objects[rule]);
    }
}
