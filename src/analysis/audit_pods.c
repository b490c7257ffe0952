/* What each pod and workload adds to an audit. */
#include <string.h>

#include "analysis/audit_findings.h"
#include "base/text.h"
#include "engine/decide.h"
#include "engine/edit.h"
#include "engine/gpu.h"
#include "k8s/idle.h"
#include "k8s/stored.h"
#include "policy/entries.h"

/* What one pod adds. All that takes memory to work out is done first, in the pod's own arena. */
struct entry {
    struct audit *audit;
    struct decision decision;
    struct list findings;
    struct audit_counts counts;
    struct map grants;     /* a set: those that the pod depends on */
    struct map privileges; /* struct audit_privilege, by account and grant */
    struct list privilege_keys;
};

static void add_finding(struct entry *entry, enum finding_type type, const char *message)
{
    audit_findings_add(&entry->findings,
                       (struct audit_finding){type, RULE_COUNT, .message = message});
}

static void count_privilege(struct audit *audit, struct map *privileges, const char *key,
                            const struct audit_privilege *used)
{
    struct audit_privilege *privilege = map_get(privileges, key);
    if (!privilege) {
        privilege = ARENA_NEW(struct audit_privilege);
        *privilege =
            (struct audit_privilege){set_keep(&audit->owners.texts, used->account), used->grant};
        map_put(privileges, key, privilege);
    }
    privilege->rules |= used->rules;
    privilege->pods++;
}

static void keep_entry(struct entry *entry, const struct replicas *replicas)
{
    struct audit *audit = entry->audit;
    struct arena *own = arena_switch(audit->arena);
    struct audit_namespace *namespace = map_get(&audit->namespaces, replicas->owner->namespace);
    if (!namespace) {
        namespace = ARENA_NEW(struct audit_namespace);
        *namespace = (struct audit_namespace){audit, replicas->owner->namespace};
        map_put(&audit->namespaces, namespace->name, namespace);
    }
    audit_counts_add(&namespace->counts, &entry->counts);
    if (replicas->pods == 1)
        list_add(&namespace->replicas, replicas);
    LIST_EACH (const char, grant, &entry->grants.values)
        set_keep(&audit->used_grants, grant);
    LIST_EACH (const char, key, &entry->privilege_keys)
        count_privilege(audit, &namespace->privilege, key, map_get(&entry->privileges, key));
    arena_switch(own);
}

static bool hiding_would_mend(const struct decision *decision, const struct violation *violation)
{
    if (violation->rule != RULE_GPU_BYPASS || !violation->container || !violation->item ||
        !text_is(violation->item, VISIBLE_DEVICES))
        return false;
    LIST_EACH (const struct container, exposed, &decision->hidden)
        if (exposed->number == violation->container->number)
            return true;
    return false;
}

/* Only an enforced rule adds what a pod lacks. A trial is silent on what enforcing would add. */
static void find_violations(struct entry *entry)
{
    const struct decision *decision = &entry->decision;
    LIST_EACH (const struct violation, violation, &decision->violations) {
        if (entry->audit->policy->is_trial &&
            (violation->is_mendable || hiding_would_mend(decision, violation)))
            continue;
        bool stays = violation->is_mendable && violation->mode != MODE_ENFORCE;
        audit_findings_add(
            &entry->findings,
            (struct audit_finding){FINDING_VIOLATION, violation->rule, violation->mode,
                                   violation->field, violation->message,
                                   .restart = stays ? RESTART_STAYS : RESTART_MENDS});
        entry->counts.violations++;
    }
    entry->counts.refused_pods = !decision->allowed;
}

/* By address, as a profile may have the name of a rule. */
static bool waits_for_enforcing(const char *cause)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (cause == rule_names[rule])
            return true;
    return cause == setting_keys[SETTING_HIDE_GPUS];
}

/* The causes of the patch. Our annotations alone are nothing that a pod lacks. */
static void find_lacks(struct entry *entry)
{
    struct map causes = {0};
    LIST_EACH (const struct change, change, &entry->decision.patch.changes)
        if (!text_is(change->cause, CAUSE_GPUGATE) &&
            !(entry->audit->policy->is_trial && waits_for_enforcing(change->cause)))
            set_add(&causes, change->cause);
    entry->counts.unmutated_pods = causes.values.count > 0;
    if (causes.values.count)
        add_finding(entry, FINDING_UNMUTATED, text_join(&causes.values, ","));
}

static void find_grants(struct entry *entry)
{
    const struct decision *decision = &entry->decision;
    LIST_EACH (const char, name, &decision->profile_grants.values)
        set_add(&entry->grants, name);
    LIST_EACH (const struct violation, violation, &decision->granted)
        set_add(&entry->grants, violation->grant->name);
    LIST_EACH (const char, name, &entry->grants.values)
        add_finding(entry, FINDING_GRANT, name);
}

/* A set of the pod's violations, if it still ran then. */
static struct map faults_at(const struct policy *policy, struct subject subject, time_t time)
{
    subject.now = time;
    struct decision decision =
        decide(&(struct question){policy, subject_facts(&subject), OCCASION_STORED, STEP_BOTH,
                                  .kind = kind_pod, .object = json_deep_copy(subject.object)});
    struct map faults = {0};
    LIST_EACH (const struct violation, violation, &decision.violations)
        set_add(&faults,
                text_format("%d %d %s", violation->rule, violation->mode, violation->field));
    return faults;
}

static void find_tenants(struct entry *entry, const struct subject *subject)
{
    const struct audit *audit = entry->audit;
    LIST_EACH (const struct tenant, tenant, &entry->decision.tenants) {
        if (!audit_is_expiring(audit, tenant->last_day, tenant->expiry))
            continue;
        struct map before = faults_at(audit->policy, *subject, tenant->expiry - 1);
        struct map after = faults_at(audit->policy, *subject, tenant->expiry);
        bool depends = false;
        LIST_EACH (const char, fault, &after.values)
            depends |= !map_get(&before, fault);
        if (depends)
            add_finding(entry, FINDING_TENANT, tenant->name);
    }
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
    scope_take_pod(&scope, decision->pod);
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
        outlook = audit_outlook(audit, &next);
    }

    entry.counts = (struct audit_counts){.pods = 1, .exempt_pods = decision->exempt != NULL};
    find_violations(&entry);
    find_lacks(&entry);
    find_grants(&entry);
    find_tenants(&entry, &subject);
    const char *outlasted = find_outlasted(&entry, &subject);
    entry.counts.overdue_pods = outlasted != NULL;
    if (outlasted)
        add_finding(&entry, FINDING_OVERDUE, outlasted);
    if (decision->pod)
        count_holdings(&entry, decision->pod,
                       text_is(phase, "Pending") && !member(decision->pod->spec, "nodeName"));
    keep_entry(&entry,
               owners_add_pod(&audit->owners, pod, outlook, audit_state(audit, &entry.findings)));
    return true;
}

void audit_add_workload(struct audit *audit, const struct subject *workload)
{
    if (workload_is_idle(workload->object))
        return;
    struct decision preview = next_pod_decide(audit->policy, workload);
    bool is_decided = subject_is_decided(workload, &preview, &(struct error){0});
    audit->owners.arena = audit->arena;
    owners_add_workload(&audit->owners, workload->object, &preview,
                        is_decided ? audit_outlook(audit, &preview) : NULL);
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
    map_put(&audit->uncounted, object_name(device_class), set_keep(&audit->owners.texts, resource));
    arena_switch(own);
}
