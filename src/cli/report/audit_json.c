#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/report/audit.h"
#include "cli/report/rows.h"

static json_t *count_to_json(size_t count)
{
    return json_integer((json_int_t)count);
}

static json_t *finding_to_json(const struct audit_finding *finding)
{
    return owner_to_json(finding->owner, finding->pods);
}

static json_t *violation_to_json(const struct audit_finding *finding)
{
    json_t *row = finding_to_json(finding);
    member_set_text(row, "rule", rule_names[finding->rule]);
    member_set_text(row, "mode", mode_names[finding->mode]);
    member_set_text(row, "field", finding->field);
    member_set_text(row, "message", finding->message);
    member_set_text(row, "restart", restart_names[finding->restart]);
    return row;
}

/* For a finding whose message is a list of names. */
static json_t *names_to_json(const struct audit_finding *finding, const char *key)
{
    json_t *row = finding_to_json(finding);
    struct list names = text_split(finding->message, ',');
    json_object_set_new(row, key, texts_to_json(&names));
    return row;
}

static json_t *unmutated_to_json(const struct audit_finding *finding)
{
    json_t *row = names_to_json(finding, "lacks");
    member_set_text(row, "restart", restart_names[finding->restart]);
    return row;
}

static json_t *blocked_to_json(const struct audit_finding *finding)
{
    return names_to_json(finding, "rules");
}

static json_t *overdue_to_json(const struct audit_finding *finding)
{
    json_t *row = finding_to_json(finding);
    member_set_text(row, "maxGPURuntime", finding->message);
    return row;
}

static void print_findings(const char *key, const struct list *namespaces, enum finding_type type,
                           json_t *(*to_json)(const struct audit_finding *finding))
{
    struct rows rows = rows_begin("], ", key);
    struct arena_mark mark = arena_mark();
    LIST_EACH (const struct audit_namespace, namespace, namespaces) {
        struct list findings = audit_findings(namespace, type);
        rows.mark = arena_mark();
        LIST_EACH (const struct audit_finding, finding, &findings)
            rows_add(&rows, to_json(finding));
        arena_rewind(mark);
    }
}

static json_t *namespace_to_json(const struct audit_namespace *namespace)
{
    const struct audit_counts *counts = &namespace->counts;
    return json_pack(
        "{sssosososososo}", "namespace", namespace->name, "pods", count_to_json(counts->pods),
        "exemptPods", count_to_json(counts->exempt_pods), "gpuPods",
        count_to_json(counts->gpu_pods), "gpus", count_to_json(counts->gpus), "privilegedPods",
        count_to_json(counts->privileged_pods), "violations", count_to_json(counts->violations));
}

static json_t *privilege_to_json(const char *namespace, const struct audit_privilege *privilege)
{
    struct list rules = rule_set_names(privilege->rules);
    return json_pack("{sssssssoso}", "namespace", namespace, "serviceAccount", privilege->account,
                     "grant", privilege->grant->name, "rules", texts_to_json(&rules), "pods",
                     count_to_json(privilege->pods));
}

static void print_uses(const char *key, const struct list *uses)
{
    rows_begin("], ", key);
    LIST_EACH (const struct audit_use, use, uses) {
        const char *head = json_to_line(json_pack(
            "{ssssss*so}", "name", use->name, "owner", node_text(use->origin, "owner"), "expires",
            *use->last_day ? use->last_day : NULL, "pods", count_to_json(use->pods)));
        printf("%c%.*s", use_at ? ',' : ' ', (int)strlen(head) - 1, head);
        struct rows rows = rows_begin(", ", "dependents");
        LIST_EACH (const struct audit_finding, dependent, &use->dependents)
            rows_add(&rows, finding_to_json(dependent));
        puts(" ]}");
    }
}

static json_t *holder_to_json(const struct root_access *access, const struct root_holder *holder,
                              const char *namespace)
{
    return json_pack("{ssssssss}", "subject", holder->subject, "namespace", namespace, "through",
                     holder->through, "because", root_access_reason(access, namespace));
}

static void print_root_access(const struct root_access *access)
{
    struct list holders = root_access_holders(access), namespaces = root_access_namespaces(access);
    struct rows rows = rows_begin("], ", "rootAccess");
    LIST_EACH (const struct root_holder, holder, &holders)
        if (holder->namespace)
            rows_add(&rows, holder_to_json(access, holder, holder->namespace));
        else
            LIST_EACH (const char, namespace, &namespaces)
                rows_add(&rows, holder_to_json(access, holder, namespace));
}

void audit_print_json(const struct audit *audit, const struct root_access *access, bool is_partial)
{
    struct list namespaces = audit_namespaces(audit);
    struct rows rows = rows_begin("{", "namespaces");
    LIST_EACH (const struct audit_namespace, namespace, &namespaces)
        rows_add(&rows, namespace_to_json(namespace));
    print_findings("violations", &namespaces, FINDING_VIOLATION, violation_to_json);
    rows = rows_begin("], ", "privilege");
    LIST_EACH (const struct audit_namespace, namespace, &namespaces)
        LIST_EACH (const struct audit_privilege, privilege, &namespace->privilege.values)
            rows_add(&rows, privilege_to_json(namespace->name, privilege));
    print_findings("unmutated", &namespaces, FINDING_UNMUTATED, unmutated_to_json);
    print_findings("blocked", &namespaces, FINDING_BLOCKED, blocked_to_json);
    print_findings("overdue", &namespaces, FINDING_OVERDUE, overdue_to_json);
    struct list classes = map_sorted_keys(&audit->uncounted);
    rows = rows_begin("], ", "uncountedResources");
    LIST_EACH (const char, name, &classes)
        rows_add(&rows, json_pack("{ssss}", "deviceClass", name, "resource",
                                  map_get(&audit->uncounted, name)));
    if (access)
        print_root_access(access);
    struct list unused = is_partial ? (struct list){0} : audit_unused_grants(audit);
    struct list expiring = audit_expiring_grants(audit);
    print_uses("unusedGrants", &unused);
    print_uses("expiringGrants", &expiring);
    expiring = audit_expiring_tenants(audit);
    print_uses("expiringTenants", &expiring);
    puts("]}");
}
