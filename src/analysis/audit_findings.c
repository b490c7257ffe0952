#include "analysis/audit_findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

const char *const restart_names[] = {"mends", "refused", "stays"};

struct outlook {
    const char *refusing; /* the names of the rules that refuse it; NULL if it is admitted */
    bool breaks[RULE_COUNT];
};

const struct outlook *audit_outlook(struct audit *audit, const struct decision *next)
{
    struct outlook outlook = {0};
    struct list refusing = decision_refusing_rules(next);
    const char *names = text_join(&refusing, ",");
    struct buffer key = {0};
    buffer_format(&key, "%d %s", next->allowed, names);
    LIST_EACH (const struct violation, violation, &next->violations)
        outlook.breaks[violation->rule] = true;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        buffer_add(&key, outlook.breaks[rule] ? "x" : "-");
    struct outlook *kept = map_get(&audit->outlooks, buffer_text(&key));
    if (kept)
        return kept;
    struct arena *own = arena_switch(audit->arena);
    kept = ARENA_NEW(struct outlook);
    *kept = outlook;
    kept->refusing = next->allowed ? NULL : set_keep(&audit->owners.texts, names);
    map_put(&audit->outlooks, buffer_text(&key), kept);
    arena_switch(own);
    return kept;
}

void audit_findings_add(struct list *findings, struct audit_finding found)
{
    struct audit_finding *finding = ARENA_NEW(struct audit_finding);
    *finding = found;
    list_add(findings, finding);
}

const struct list *audit_state(struct audit *audit, const struct list *findings)
{
    struct buffer key = {0};
    LIST_EACH (struct audit_finding, finding, findings) {
        struct arena *own = arena_switch(audit->arena);
        finding->field = set_keep(&audit->owners.texts, finding->field ? finding->field : "");
        finding->message = set_keep(&audit->owners.texts, finding->message);
        arena_switch(own);
        buffer_format(&key, "%d %d %d %p,", finding->type, finding->rule, finding->mode,
                      (const void *)finding->message);
    }
    const char *name = buffer_text(&key);
    struct arena *own = arena_switch(audit->arena);
    struct list *state = map_list(&audit->states, name);
    if (state->count == 0)
        LIST_EACH (const struct audit_finding, finding, findings)
            audit_findings_add(state, *finding);
    arena_switch(own);
    return state;
}

void audit_counts_add(struct audit_counts *sum, const struct audit_counts *counts)
{
    sum->pods += counts->pods;
    sum->exempt_pods += counts->exempt_pods;
    sum->gpu_pods += counts->gpu_pods;
    sum->gpus += counts->gpus;
    sum->privileged_pods += counts->privileged_pods;
    sum->violations += counts->violations;
    sum->refused_pods += counts->refused_pods;
    sum->unmutated_pods += counts->unmutated_pods;
    sum->overdue_pods += counts->overdue_pods;
    sum->blocked_pods += counts->blocked_pods;
}

static int by_owner(const void *first, const void *second)
{
    const struct audit_finding *a = *(const struct audit_finding *const *)first;
    const struct audit_finding *b = *(const struct audit_finding *const *)second;
    int order = owner_compare(a->owner, b->owner);
    order = order ? order : (int)a->rule - (int)b->rule;
    order = order ? order : strcmp(a->message, b->message);
    return order ? order : (int)a->restart - (int)b->restart;
}

static enum restart restart_of(const struct audit_finding *finding, const struct outlook *next)
{
    if (finding->type != FINDING_VIOLATION && finding->type != FINDING_UNMUTATED)
        return RESTART_MENDS;
    if (next->refusing)
        return RESTART_REFUSED;
    return finding->rule < RULE_COUNT && next->breaks[finding->rule] ? RESTART_STAYS
                                                                     : finding->restart;
}

static void join_alike(struct list *findings)
{
    if (findings->count == 0)
        return;
    qsort((void *)findings->items, findings->count, sizeof *findings->items, by_owner);
    size_t count = 1;
    for (size_t i = 1; i < findings->count; i++) {
        struct audit_finding *last = list_at(findings, count - 1), *next = list_at(findings, i);
        if (by_owner((const void *)&last, (const void *)&next) == 0)
            last->pods += next->pods;
        else
            findings->items[count++] = next;
    }
    findings->count = count;
}

struct list audit_findings(const struct audit_namespace *namespace, enum finding_type type)
{
    const struct owners *owners = &namespace->audit->owners;
    struct list findings = {0};
    LIST_EACH (const struct replicas, replicas, &namespace->replicas) {
        const struct owner *owner = owners_top(owners, replicas->owner);
        const struct outlook *next = owners_outlook(owners, replicas);
        if (type == FINDING_BLOCKED && next->refusing)
            audit_findings_add(&findings,
                               (struct audit_finding){type, RULE_COUNT, .message = next->refusing,
                                                      .owner = owner, .pods = replicas->pods,
                                                      .restart = RESTART_REFUSED});
        LIST_EACH (const struct audit_finding, each, (const struct list *)replicas->state)
            if (each->type == type)
                audit_findings_add(&findings,
                                   (struct audit_finding){type, each->rule, each->mode, each->field,
                                                          each->message, owner, replicas->pods,
                                                          restart_of(each, next)});
    }
    join_alike(&findings);
    return findings;
}

/* Only once all is added are the templates known. */
static void count_blocked(struct audit_namespace *namespace)
{
    namespace->counts.blocked_pods = 0;
    LIST_EACH (const struct replicas, replicas, &namespace->replicas) {
        const struct outlook *next = owners_outlook(&namespace->audit->owners, replicas);
        namespace->counts.blocked_pods += next->refusing ? replicas->pods : 0;
    }
}

struct audit_counts audit_total(const struct audit *audit)
{
    struct audit_counts total = {0};
    LIST_EACH (struct audit_namespace, namespace, &audit->namespaces.values) {
        count_blocked(namespace);
        audit_counts_add(&total, &namespace->counts);
    }
    return total;
}

struct list audit_namespaces(const struct audit *audit)
{
    struct list namespaces = {0};
    struct list names = map_sorted_keys(&audit->namespaces);
    LIST_EACH (const char, name, &names) {
        struct audit_namespace *namespace = map_get(&audit->namespaces, name);
        count_blocked(namespace);
        list_add(&namespaces, namespace);
    }
    return namespaces;
}
