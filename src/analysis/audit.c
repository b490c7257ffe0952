#include "analysis/audit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "engine/decide.h"
#include "engine/gpu.h"
#include "k8s/stored.h"

#define DAY_SECONDS ((time_t)24 * 60 * 60)
#define RECENT_FINDINGS 32

/* What one pod adds. All that takes memory to work out is done first, in the pod's own arena. */
struct entry {
    struct audit *audit;
    struct decision decision;
    struct audit_owner owner;
    struct audit_counts counts;
    const char *lacks;
    struct map grants;     /* a set: those that the pod depends on */
    struct map privileges; /* struct audit_privilege, by account and grant */
    struct list privilege_keys;
};

static int compare_owners(const struct audit_owner *a, const struct audit_owner *b)
{
    int order = strcmp(a->namespace, b->namespace);
    order = order ? order : strcmp(a->kind, b->kind);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : strcmp(a->api_version, b->api_version);
}

static const struct audit_owner *keep_owner(struct audit *audit, const struct audit_owner *owner)
{
    if (audit->last_owner && compare_owners(audit->last_owner, owner) == 0)
        return audit->last_owner;
    struct audit_owner *kept = ARENA_NEW(struct audit_owner);
    *kept = (struct audit_owner){
        set_keep(&audit->texts, owner->namespace), set_keep(&audit->texts, owner->api_version),
        set_keep(&audit->texts, owner->kind), text_format("%s", owner->name)};
    return audit->last_owner = kept;
}

/* A cluster lists replicas together, so most are counted with one of the last findings. The rest
 * are joined when the findings are sorted, which takes less memory than an index would. */
static void count_finding(struct entry *entry, struct list *findings, struct audit_finding found)
{
    found.owner = keep_owner(entry->audit, &entry->owner);
    found.field = set_keep(&entry->audit->texts, found.field);
    found.message = set_keep(&entry->audit->texts, found.message);
    for (size_t back = 1; back <= RECENT_FINDINGS && back <= findings->count; back++) {
        struct audit_finding *recent = list_at(findings, findings->count - back);
        if (recent->owner == found.owner && recent->message == found.message &&
            recent->rule == found.rule) {
            recent->pods++;
            return;
        }
    }
    struct audit_finding *finding = ARENA_NEW(struct audit_finding);
    *finding = found;
    finding->pods = 1;
    list_add(findings, finding);
}

static void count_privilege(struct audit *audit, struct map *privileges, const char *key,
                            const struct audit_privilege *used)
{
    struct audit_privilege *privilege = map_get(privileges, key);
    if (!privilege) {
        privilege = ARENA_NEW(struct audit_privilege);
        *privilege = (struct audit_privilege){set_keep(&audit->texts, used->account), used->grant};
        map_put(privileges, key, privilege);
    }
    privilege->rules |= used->rules;
    privilege->pods++;
}

static void keep_entry(struct entry *entry)
{
    struct audit *audit = entry->audit;
    struct audit_namespace *namespace = map_get(&audit->namespaces, entry->owner.namespace);
    if (!namespace) {
        namespace = ARENA_NEW(struct audit_namespace);
        namespace->name = set_keep(&audit->texts, entry->owner.namespace);
        map_put(&audit->namespaces, namespace->name, namespace);
    }
    audit_counts_add(&namespace->counts, &entry->counts);
    LIST_EACH (const struct violation, violation, &entry->decision.violations)
        count_finding(entry, &namespace->violations,
                      (struct audit_finding){.rule = violation->rule,
                                             .mode = violation->mode,
                                             .field = violation->field,
                                             .message = violation->message});
    if (*entry->lacks)
        count_finding(entry, &namespace->unmutated,
                      (struct audit_finding){.field = "", .message = entry->lacks});
    LIST_EACH (const char, grant, &entry->grants.values)
        count_finding(entry, map_list(&audit->dependents, grant),
                      (struct audit_finding){.field = "", .message = ""});
    LIST_EACH (const char, key, &entry->privilege_keys)
        count_privilege(audit, &namespace->privilege, key, map_get(&entry->privileges, key));
}

static void find_owner(struct entry *entry, const json_t *pod)
{
    const json_t *metadata = member(pod, "metadata");
    struct audit_owner *owner = &entry->owner;
    *owner =
        (struct audit_owner){member_text(metadata, "namespace"), "v1", "Pod", object_name(pod)};
    const json_t *controller = object_controller(pod);
    if (controller)
        *owner =
            (struct audit_owner){owner->namespace, member_text(controller, "apiVersion"),
                                 member_text(controller, "kind"), member_text(controller, "name")};
}

/* The causes of the patch. Our annotations alone are nothing that a pod lacks. */
static const char *find_lacks(const struct decision *decision)
{
    struct map causes = {0};
    LIST_EACH (const struct change, change, &decision->patch.changes)
        if (!text_is(change->cause, "gpugate"))
            set_add(&causes, change->cause);
    return text_join(&causes.values, ",");
}

static void find_grants(struct entry *entry)
{
    const struct decision *decision = &entry->decision;
    LIST_EACH (const char, name, &decision->profile_grants.values)
        set_add(&entry->grants, name);
    LIST_EACH (const struct violation, violation, &decision->granted)
        set_add(&entry->grants, violation->grant->name);
}

static void count_holdings(struct entry *entry, const struct pod *pod, bool waits)
{
    const struct policy *policy = entry->audit->policy;
    int64_t gpus = waits ? 0 : gpu_count(policy, pod);
    entry->counts.gpu_pods = gpu_pod_has_any(policy, pod);
    entry->counts.gpus = gpus > INT32_MAX ? 0 : (size_t)gpus; /* no node gives that many */
    POD_EACH_CONTAINER (container, pod)
        entry->counts.privileged_pods |= container_is_privileged(container);
    LIST_EACH (const struct violation, violation, &entry->decision.granted) {
        const char *key = text_format("%s %s", violation->grant->name, pod_account(pod));
        map_add(&entry->privileges, key, ARENA_NEW(struct audit_privilege));
        struct audit_privilege *privilege = map_get(&entry->privileges, key);
        *privilege = (struct audit_privilege){pod_account(pod), violation->grant,
                                              privilege->rules | RULE_BIT(violation->rule)};
    }
    entry->privilege_keys = map_sorted_keys(&entry->privileges);
}

bool audit_add(struct audit *audit, json_t *pod, const json_t *labels, struct error *error)
{
    const char *phase = member_text(member(pod, "status"), "phase");
    if (pod_has_finished(pod)) {
        audit->finished++;
        return true;
    }
    struct entry entry = {audit};
    find_owner(&entry, pod);
    struct question question = {
        audit->policy,    {entry.owner.namespace, labels, .now = audit->now},
        OCCASION_STORED,  STEP_BOTH,
        .kind = kind_pod, .object = pod};
    const char *node = pod_mirroring_node(pod);
    facts_set_user(&question.facts, node ? node : "");
    const struct decision *decision = &entry.decision;
    entry.decision = decide(&question);
    const char *fault = decision->exempt ? NULL : decision->unreadable;
    if (decision->needs_labels)
        fault = text_format(LABELS_UNKNOWN, text_quote(entry.owner.namespace));
    if (!*entry.owner.namespace)
        fault = "metadata.namespace must be text; quote it";
    if (fault)
        return error_set(error, "Pod %s/%s: %s", text_escape(entry.owner.namespace, TEXT_SHOWN_MAX),
                         text_escape(object_name(pod), 2 * TEXT_SHOWN_MAX), fault);

    entry.lacks = find_lacks(decision);
    find_grants(&entry);
    entry.counts = (struct audit_counts){
        .pods = 1,
        .exempt_pods = decision->exempt != NULL,
        .violations = decision->violations.count,
        .refused_pods = !decision->allowed,
        .unmutated_pods = *entry.lacks != 0,
    };
    if (decision->pod)
        count_holdings(&entry, decision->pod,
                       text_is(phase, "Pending") && !member(decision->pod->spec, "nodeName"));
    struct arena *own = arena_switch(audit->arena);
    keep_entry(&entry);
    arena_switch(own);
    return true;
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
}

struct audit_counts audit_total(const struct audit *audit)
{
    struct audit_counts total = {0};
    LIST_EACH (const struct audit_namespace, namespace, &audit->namespaces.values)
        audit_counts_add(&total, &namespace->counts);
    return total;
}

static int by_owner(const void *first, const void *second)
{
    const struct audit_finding *a = *(const struct audit_finding *const *)first;
    const struct audit_finding *b = *(const struct audit_finding *const *)second;
    int order = compare_owners(a->owner, b->owner);
    order = order ? order : (int)a->rule - (int)b->rule;
    return order ? order : strcmp(a->message, b->message);
}

static void sort_findings(struct list *findings)
{
    if (findings->count == 0)
        return;
    qsort((void *)findings->items, findings->count, sizeof *findings->items, by_owner);
    size_t count = 1;
    for (size_t i = 1; i < findings->count; i++) {
        struct audit_finding *last = list_at(findings, count - 1), *next = list_at(findings, i);
        if (compare_owners(last->owner, next->owner) == 0)
            next->owner = last->owner;
        if (by_owner((const void *)&last, (const void *)&next) == 0)
            last->pods += next->pods;
        else
            findings->items[count++] = next;
    }
    findings->count = count;
}

struct list audit_namespaces(const struct audit *audit)
{
    struct list namespaces = {0};
    struct list names = map_sorted_keys(&audit->namespaces);
    LIST_EACH (const char, name, &names) {
        struct audit_namespace *namespace = map_get(&audit->namespaces, name);
        sort_findings(&namespace->violations);
        sort_findings(&namespace->unmutated);
        list_add(&namespaces, namespace);
    }
    return namespaces;
}

static struct audit_grant *use_of(const struct audit *audit, const struct grant *grant)
{
    struct audit_grant *use = ARENA_NEW(struct audit_grant);
    struct list *dependents = map_get(&audit->dependents, grant->name);
    if (dependents)
        sort_findings(dependents);
    *use = (struct audit_grant){grant, 0, dependents ? *dependents : (struct list){0}};
    LIST_EACH (const struct audit_finding, dependent, &use->dependents)
        use->pods += dependent->pods;
    return use;
}

struct list audit_unused_grants(const struct audit *audit)
{
    struct list unused = {0};
    LIST_EACH (const struct grant, grant, &audit->policy->grants)
        if (!map_get(&audit->dependents, grant->name))
            list_add(&unused, use_of(audit, grant));
    return unused;
}

struct list audit_expiring_grants(const struct audit *audit)
{
    struct list expiring = {0};
    LIST_EACH (const struct grant, grant, &audit->policy->grants)
        if (!grant_has_expired(grant, audit->now) &&
            grant_has_expired(grant, audit->now + (AUDIT_EXPIRY_DAYS + 1) * DAY_SECONDS))
            list_add(&expiring, use_of(audit, grant));
    return expiring;
}
