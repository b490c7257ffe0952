#include "analysis/audit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "engine/decide.h"
#include "engine/gpu.h"
#include "k8s/stored.h"
#include "policy/entries.h"

#define DAY_SECONDS ((time_t)24 * 60 * 60)
#define RECENT_FINDINGS 32

const char *const restart_names[] = {"mends", "refused", "stays"};

/* What a next pod would meet. */
struct outlook {
    const char *refusing; /* the names of the rules that refuse it; NULL if it is admitted */
    bool breaks[RULE_COUNT];
};

/* What one pod adds. All that takes memory to work out is done first, in the pod's own arena. */
struct entry {
    struct audit *audit;
    struct decision decision;
    const struct replicas *replicas;
    struct audit_counts counts;
    const char *lacks;
    const char *outlasted; /* the maxGPURuntime, or NULL */
    struct map grants;     /* a set: those that the pod depends on */
    struct map privileges; /* struct audit_privilege, by account and grant */
    struct list privilege_keys;
};

static const struct outlook *keep_outlook(struct audit *audit, const struct decision *next)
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

static void add_finding(struct list *findings, struct audit_finding found)
{
    struct audit_finding *finding = ARENA_NEW(struct audit_finding);
    *finding = found;
    list_add(findings, finding);
}

/* A cluster lists replicas together, so most are counted with one of the last findings. The rest
 * are joined when the findings are sorted, which takes less memory than an index would. */
static void count_finding(struct entry *entry, struct list *findings, struct audit_finding found)
{
    found.replicas = entry->replicas;
    found.pods = 1;
    found.field = set_keep(&entry->audit->texts, found.field ? found.field : "");
    found.message = set_keep(&entry->audit->texts, found.message);
    for (size_t back = 1; back <= RECENT_FINDINGS && back <= findings->count; back++) {
        struct audit_finding *recent = list_at(findings, findings->count - back);
        if (recent->replicas == found.replicas && recent->message == found.message &&
            recent->rule == found.rule) {
            recent->pods++;
            return;
        }
    }
    add_finding(findings, found);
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
    const char *name = entry->replicas->owner->namespace;
    struct audit_namespace *namespace = map_get(&audit->namespaces, name);
    if (!namespace) {
        namespace = ARENA_NEW(struct audit_namespace);
        namespace->name = name;
        map_put(&audit->namespaces, namespace->name, namespace);
    }
    audit_counts_add(&namespace->counts, &entry->counts);
    if (entry->replicas->pods == 1)
        list_add(&namespace->replicas, entry->replicas);
    LIST_EACH (const struct violation, violation, &entry->decision.violations)
        count_finding(entry, &namespace->violations,
                      (struct audit_finding){.rule = violation->rule,
                                             .mode = violation->mode,
                                             .field = violation->field,
                                             .message = violation->message});
    if (*entry->lacks)
        count_finding(entry, &namespace->unmutated,
                      (struct audit_finding){.rule = RULE_COUNT, .message = entry->lacks});
    if (entry->outlasted)
        count_finding(entry, &namespace->overdue,
                      (struct audit_finding){.rule = RULE_COUNT, .message = entry->outlasted});
    LIST_EACH (const char, grant, &entry->grants.values)
        count_finding(entry, map_list(&audit->dependents, grant),
                      (struct audit_finding){.rule = RULE_COUNT, .message = ""});
    LIST_EACH (const char, key, &entry->privilege_keys)
        count_privilege(audit, &namespace->privilege, key, map_get(&entry->privileges, key));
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

/* A deadline does not end every pod: one may be older than the limit, or hold up the kubelet with a
 * hook that blocks or a long grace period. */
static const char *find_outlasted(const struct entry *entry, const struct subject *subject)
{
    const struct decision *decision = &entry->decision;
    const struct policy *policy = entry->audit->policy;
    struct tm start = {0};
    if (decision->exempt || !gpu_pod_has_any(policy, decision->pod) ||
        !strptime(member_text(member(subject->object, "status"), "startTime"), "%Y-%m-%dT%H:%M:%SZ",
                  &start))
        return NULL;
    LIST_EACH (const struct violation, violation, &decision->granted)
        if (violation->rule == RULE_GPU_RUNTIME)
            return NULL;
    struct facts facts = subject_facts(subject);
    struct scope scope = scope_of(policy, &facts);
    const char *limit = json_string_value(scope_setting(&scope, SETTING_RUNTIME));
    return limit && scope_mode(&scope, RULE_GPU_RUNTIME) != MODE_IGNORE &&
                   subject->now - timegm(&start) > duration_seconds(limit)
               ? limit
               : NULL;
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
    struct subject subject = {kind_pod, pod, labels, audit->now};
    struct entry entry = {
        audit, decide(&(struct question){audit->policy, subject_facts(&subject), OCCASION_STORED,
                                         STEP_BOTH, .kind = kind_pod, .object = pod})};
    const struct decision *decision = &entry.decision;
    if (!subject_is_decided(&subject, decision, error))
        return false;
    audit->owners.arena = audit->arena;
    const struct outlook *outlook = NULL;
    if (!owners_have_template(&audit->owners, pod)) {
        struct decision next = next_pod_decide(audit->policy, &subject);
        if (!subject_is_decided(&subject, &next, error))
            return false;
        outlook = keep_outlook(audit, &next);
    }

    entry.replicas = owners_add_pod(&audit->owners, pod, outlook);
    entry.lacks = find_lacks(decision);
    entry.outlasted = find_outlasted(&entry, &subject);
    find_grants(&entry);
    entry.counts = (struct audit_counts){
        .pods = 1,
        .exempt_pods = decision->exempt != NULL,
        .violations = decision->violations.count,
        .refused_pods = !decision->allowed,
        .unmutated_pods = *entry.lacks != 0,
        .overdue_pods = entry.outlasted != NULL,
    };
    if (decision->pod)
        count_holdings(&entry, decision->pod,
                       text_is(phase, "Pending") && !member(decision->pod->spec, "nodeName"));
    struct arena *own = arena_switch(audit->arena);
    keep_entry(&entry);
    arena_switch(own);
    return true;
}

void audit_add_workload(struct audit *audit, const struct subject *workload)
{
    struct decision preview = next_pod_decide(audit->policy, workload);
    bool is_decided = subject_is_decided(workload, &preview, &(struct error){0});
    audit->owners.arena = audit->arena;
    owners_add_workload(&audit->owners, workload->object, &preview,
                        is_decided ? keep_outlook(audit, &preview) : NULL);
}

void audit_add_device_class(struct audit *audit, const json_t *device_class)
{
    const json_t *spec = member(device_class, "spec");
    const char *resource = member_text(spec, "extendedResourceName");
    bool is_gpu = gpu_is_class(audit->policy, object_name(device_class));
    JSON_EACH (selector, member(spec, "selectors"))
        is_gpu |= strstr(member_text(member(selector, "cel"), "expression"), GPU_CLASS) != NULL;
    if (!is_gpu || !*resource || gpu_is_resource(audit->policy, resource))
        return;
    struct arena *own = arena_switch(audit->arena);
    map_put(&audit->uncounted, object_name(device_class), set_keep(&audit->texts, resource));
    arena_switch(own);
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

/* Only now are the owners known. Sorts the findings by them, and joins those that are alike. */
static void settle_findings(const struct audit *audit, struct list *findings, bool tells_restart)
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
        add_finding(&namespace->blocked, (struct audit_finding){.replicas = replicas,
                                                                .pods = replicas->pods,
                                                                .message = next->refusing});
    }
    arena_switch(own);
    settle_findings(audit, &namespace->violations, true);
    settle_findings(audit, &namespace->unmutated, true);
    settle_findings(audit, &namespace->blocked, true);
    settle_findings(audit, &namespace->overdue, false);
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

static struct audit_grant *use_of(const struct audit *audit, const struct grant *grant)
{
    struct audit_grant *use = ARENA_NEW(struct audit_grant);
    struct list *dependents = map_get(&audit->dependents, grant->name);
    if (dependents)
        settle_findings(audit, dependents, false);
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
