#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/report/audit.h"
#include "cli/terminal.h"

#define TABLE_ROWS_MAX 20 /* with the heading and the total, a screen of 24 lines */
#define NAME_WIDTH_MAX 63
#define DEPENDENTS_MAX 5
#define LINE_MAX_BYTES 4096

static const char *shown(const char *text)
{
    return text_escape(text, LINE_MAX_BYTES);
}

static const char *count_pods(size_t count)
{
    return text_format("%zu pod%s", count, count == 1 ? "" : "s");
}

static const char *describe_pods(const struct audit_finding *finding)
{
    return owner_describe(finding->owner, finding->pods);
}

static int by_size(size_t a, size_t b)
{
    return (a < b) - (a > b);
}

static int by_concern(const void *first, const void *second)
{
    const struct audit_namespace *a = *(const struct audit_namespace *const *)first;
    const struct audit_namespace *b = *(const struct audit_namespace *const *)second;
    int order = by_size(a->counts.violations, b->counts.violations);
    order = order ? order : by_size(a->counts.privileged_pods, b->counts.privileged_pods);
    order = order ? order : by_size(a->counts.gpus, b->counts.gpus);
    return order ? order : strcmp(a->name, b->name);
}

static void print_row(int width, const char *name, const struct audit_counts *counts)
{
    printf("%-*s  %6zu  %8zu  %5zu  %10zu  %10zu%s\n", width, name, counts->pods, counts->gpu_pods,
           counts->gpus, counts->privileged_pods, counts->violations,
           counts->pods && counts->exempt_pods == counts->pods ? "  exempt" : "");
}

static void print_table(const struct audit *audit)
{
    struct list rows = audit_namespaces(audit);
    if (rows.count)
        qsort((void *)rows.items, rows.count, sizeof *rows.items, by_concern);
    size_t listed = rows.count > TABLE_ROWS_MAX ? TABLE_ROWS_MAX - 1 : rows.count;
    const char *others = text_format("(%zu others)", rows.count - listed);
    struct audit_counts rest = {0}, total = audit_total(audit);
    int width = (int)strlen(others);
    LIST_EACH (const struct audit_namespace, row, &rows) {
        int length = (int)strlen(text_escape(row->name, NAME_WIDTH_MAX + 1));
        if (row_at >= listed)
            audit_counts_add(&rest, &row->counts);
        else if (length > width)
            width = length;
    }
    printf("%-*s    PODS  GPU PODS   GPUS  PRIVILEGED  VIOLATIONS\n", width, "NAMESPACE");
    LIST_EACH (const struct audit_namespace, row, &rows)
        if (row_at < listed)
            print_row(width, text_escape(row->name, NAME_WIDTH_MAX + 1), &row->counts);
    if (listed < rows.count)
        print_row(width, others, &rest);
    print_row(width, "(total)", &total);
}

/* Prints the heading before a section's first line. */
static void begin_line(const char **heading)
{
    if (*heading)
        printf("\n%s\n", *heading);
    *heading = NULL;
}

/* For a finding whose message is a list of names. */
static void print_names(const struct audit_finding *finding)
{
    struct list names = text_split(finding->message, ',');
    printf("  %s: %s\n", describe_pods(finding), text_join(&names, ", "));
}

static void print_violation(const struct audit_finding *finding, const struct audit_finding *last)
{
    if (!last || owner_compare(last->owner, finding->owner) != 0 || last->pods != finding->pods)
        printf("  %s\n", describe_pods(finding));
    printf("    %s %s\n",
           terminal_paint(
               terminal_has_colour(), finding->mode == MODE_ENFORCE ? COLOUR_RED : COLOUR_YELLOW,
               text_format("%s (%s):", rule_names[finding->rule], mode_names[finding->mode])),
           shown(finding->message));
}

static void print_findings(const struct list *namespaces, enum finding_type type,
                           enum restart restart, const char *heading)
{
    struct arena_mark start = arena_mark();
    LIST_EACH (const struct audit_namespace, namespace, namespaces) {
        struct list findings = audit_findings(namespace, type);
        struct arena_mark mark = arena_mark();
        const struct audit_finding *last = NULL;
        LIST_EACH (const struct audit_finding, finding, &findings) {
            if (finding->restart != restart)
                continue;
            begin_line(&heading);
            if (type == FINDING_VIOLATION)
                print_violation(finding, last);
            else
                print_names(finding);
            last = finding;
            arena_rewind(mark);
        }
        arena_rewind(start);
    }
}

static void print_privilege(const struct list *namespaces)
{
    const char *heading = "Privilege held through grants:";
    struct arena_mark mark = arena_mark();
    LIST_EACH (const struct audit_namespace, namespace, namespaces)
        LIST_EACH (const struct audit_privilege, privilege, &namespace->privilege.values) {
            struct list rules = rule_set_names(privilege->rules);
            begin_line(&heading);
            printf("  service account %s/%s (%s): %s, by grant \"%s\"\n", shown(namespace->name),
                   shown(privilege->account), count_pods(privilege->pods), text_join(&rules, ", "),
                   privilege->grant->name);
            arena_rewind(mark);
        }
}

static void print_uncounted(const struct audit *audit)
{
    const char *heading = "Names for a GPU that no limit counts. List them in gpuResources:";
    struct list classes = map_sorted_keys(&audit->uncounted);
    LIST_EACH (const char, name, &classes) {
        begin_line(&heading);
        printf("  %s, the extendedResourceName of DeviceClass %s\n",
               shown(map_get(&audit->uncounted, name)), shown(name));
    }
}

/* Kubernetes' own controllers, which every cluster has. */
static bool is_controller(const struct root_holder *holder)
{
    return text_starts(holder->subject, "ServiceAccount/kube-system/") &&
           text_starts(holder->through, "ClusterRoleBinding system:controller:");
}

static void print_root_access(const struct root_access *access)
{
    struct list holders = root_access_holders(access), namespaces = root_access_namespaces(access);
    if (access->unenforced)
        printf("\nIn %zu namespace%s privileged or hostPath is not enforced, so whoever may create "
               "a pod there can be root.\n",
               access->unenforced, access->unenforced == 1 ? "" : "s");
    if (namespaces.count == 0)
        return;
    puts("\nNamespaces in which a pod can be root on its node:");
    LIST_EACH (const char, name, &namespaces)
        if (name_at < TABLE_ROWS_MAX)
            printf("  %s: %s\n", shown(name), shown(root_access_reason(access, name)));
    if (namespaces.count > TABLE_ROWS_MAX)
        printf("  and %zu more\n", namespaces.count - TABLE_ROWS_MAX);
    const char *heading = "Who can be root through them:";
    size_t controllers = 0;
    LIST_EACH (const struct root_holder, holder, &holders) {
        begin_line(&heading);
        controllers += is_controller(holder);
        if (!is_controller(holder))
            printf("  %s in %s: %s\n", shown(holder->subject),
                   holder->namespace ? shown(holder->namespace) : "each", shown(holder->through));
    }
    if (controllers)
        printf("  and %zu of Kubernetes' own controllers\n", controllers);
}

static void print_uses(const char *heading, const struct list *uses, time_t now)
{
    LIST_EACH (const struct audit_use, use, uses) {
        const char *owner = node_text(use->origin, "owner");
        begin_line(&heading);
        printf("  \"%s\" (%s)", shown(use->name), shown(node_place(use->origin)));
        if (*owner)
            printf(", owned by %s", shown(owner));
        if (*use->last_day)
            printf(", %s %s", now >= use->expiry ? "expired after" : "last day", use->last_day);
        printf("%s%s\n", use->pods ? ": " : "", use->pods ? count_pods(use->pods) : "");
        LIST_EACH (const struct audit_finding, dependent, &use->dependents)
            if (dependent_at < DEPENDENTS_MAX)
                printf("    %s\n", describe_pods(dependent));
        if (use->dependents.count > DEPENDENTS_MAX)
            printf("    and %zu more\n", use->dependents.count - DEPENDENTS_MAX);
    }
}

void audit_print_text(const struct audit *audit, const struct root_access *access, bool is_partial)
{
    struct list namespaces = audit_namespaces(audit);
    struct list unused = is_partial ? (struct list){0} : audit_unused_grants(audit);
    struct list expiring = audit_expiring_grants(audit);
    print_table(audit);
    print_findings(&namespaces, FINDING_BLOCKED, RESTART_REFUSED,
                   "Do not delete these pods. Their replacements would be refused:");
    print_findings(&namespaces, FINDING_VIOLATION, RESTART_REFUSED, "Violations of those pods:");
    print_findings(&namespaces, FINDING_VIOLATION, RESTART_STAYS,
                   "Violations that a replacement would have too:");
    print_findings(&namespaces, FINDING_VIOLATION, RESTART_MENDS,
                   "Violations that a restart mends:");
    print_privilege(&namespaces);
    if (access)
        print_root_access(access);
    print_findings(&namespaces, FINDING_UNMUTATED, RESTART_MENDS,
                   "Pods that lack what the policy would add today. Create them again:");
    print_findings(&namespaces, FINDING_OVERDUE, RESTART_MENDS,
                   "GPU pods that have run for longer than maxGPURuntime:");
    print_uncounted(audit);
    print_uses("Grants that no running pod uses. Remove them, unless a later job needs one:",
               &unused, audit->now);
    print_uses(text_format("Grants that expire within %d days. Renew them, or mend their pods:",
                           AUDIT_EXPIRY_DAYS),
               &expiring, audit->now);
    expiring = audit_expiring_tenants(audit);
    print_uses(
        text_format(
            "Tenant entries that expire within %d days, and the pods that would then break a rule:",
            AUDIT_EXPIRY_DAYS),
        &expiring, audit->now);
    struct audit_counts total = audit_total(audit);
    printf("\n%s audited: %zu in breach of an enforced rule", count_pods(total.pods),
           total.refused_pods);
    terminal_print_count(total.blocked_pods, "that cannot be replaced");
    terminal_print_count(total.unmutated_pods, "unmutated");
    terminal_print_count(total.overdue_pods, "overdue");
    terminal_print_count(total.exempt_pods, "exempt");
    terminal_print_count(audit->finished, "finished and left out");
    puts(".");
}
