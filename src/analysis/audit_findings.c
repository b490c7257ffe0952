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
    kept->refusing = next->allowed ? NULL : set_keep(&audit->texts, names);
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

static enum restart restart_of(const struct audit *audit, const struct audit_finding *finding)
{
    const struct outlook *next = owners_outlook(&audit->owners, finding->replicas);
    if (next->refusing)
        return RESTART_REFUSED;
    return finding->rule < RULE_COUNT && next->breaks[finding->rule] ? RESTART_STAYS
                                                                     : RESTART_MENDS;
}

void audit_findings_settle(const struct audit *audit, struct list *findings, bool tells_restart)
{
    if (findings->count == 0)
        return;
    LIST_EACH (struct audit_finding, finding, findings) {
        finding->owner = owners_top(&audit->owners, finding->replicas->owner);
        finding->restart = tells_restart ? restart_of(audit, finding) : RESTART_MENDS;
    }
    qsort((void *)findings->items, findings->count, sizeof *findings->items, by_owner);
    size_t count = 1;
    for (size_t i = 1; i < findings->count; i++) {
        struct audit_finding *last = list_at(findings, count - 1), *next = list_at(findings, i);
        if (owner_compare(last->owner, next->owner) == 0)
            next->owner = last->owner;
        if (by_owner((const void *)&last, (const void *)&next) == 0)
            last->pods += next->pods;
        else
            findings->items[count++] = next;
    }
    findings->count = count;
}

static void settle(const struct audit *audit, struct audit_namespace *namespace)
{
    if (namespace->is_settled)
        return;
    namespace->is_settled = true;
    struct arena *own = arena_switch(audit->arena);
    LIST_EACH (const struct replicas, replicas, &namespace->replicas) {
        const struct outlook *next = owners_outlook(&audit->owners, replicas);
        if (!next->refusing)
            continue;
        namespace->counts.blocked_pods += replicas->pods;
        audit_findings_add(&namespace->blocked, (struct audit_finding){.replicas = replicas,
                                                                       .pods = replicas->pods,
                                                                       .message = next->refusing});
    }
    arena_switch(own);
    audit_findings_settle(audit, &namespace->violations, true);
    audit_findings_settle(audit, &namespace->unmutated, true);
    audit_findings_settle(audit, &namespace->blocked, true);
    audit_findings_settle(audit, &namespace->overdue, false);
}

struct audit_counts audit_total(const struct audit *audit)
{
    struct audit_counts total = {0};
    LIST_EACH (struct audit_namespace, namespace, &audit->namespaces.values) {
        settle(audit, namespace);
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
        settle(audit, namespace);
        list_add(&namespaces, namespace);
    }
    return namespaces;
}
