#include <string.h>

#include "cli/report/report.h"

struct tally {
    const char *namespace;
    size_t objects[RULE_COUNT];
    enum mode modes[RULE_COUNT];
};

struct addition {
    struct map *summary;
    const struct result *result;
};

static void add_to_tally(void *context)
{
    const struct addition *addition = context;
    struct tally *tally = map_get(addition->summary, addition->result->namespace);
    if (!tally) {
        tally = ARENA_NEW(struct tally);
        tally->namespace = *addition->result->namespace
                               ? text_escape(addition->result->namespace, TEXT_SHOWN_MAX)
                               : "(cluster)";
        map_put(addition->summary, addition->result->namespace, tally);
    }
    rule_set counted = 0;
    LIST_EACH (const struct violation, violation, &addition->result->decision.violations) {
        tally->objects[violation->rule] += !(counted & RULE_BIT(violation->rule));
        tally->modes[violation->rule] = violation->mode;
        counted |= RULE_BIT(violation->rule);
    }
}

void summary_add(struct report *report, const struct result *result)
{
    if (result->decision.violations.count)
        arena_visit(report->arena, add_to_tally, &(struct addition){&report->summary, result});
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
    printf("\n%-*s  %-14s  %-7s  %s\n", width, "NAMESPACE", "RULE", "MODE", "OBJECTS");
    LIST_EACH (const char, namespace, &namespaces) {
        const struct tally *tally = map_get(&report->summary, namespace);
        for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
            if (tally->objects[rule])
                printf("%-*s  %-14s  %-7s  %zu\n", width, tally->namespace, rule_names[rule],
                       mode_names[tally->modes[rule]], tally->objects[rule]);
    }
}
