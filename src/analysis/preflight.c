#include "analysis/preflight.h"

#include "analysis/owners.h"
#include "k8s/stored.h"

struct suspect {
    struct map faults;    /* a set: those of its ready pods */
    struct map obstacles; /* a set */
    size_t ready_pods;
};

static const char *key_of(const json_t *object, const char *kind, const char *name)
{
    return text_format("%s/%s/%s", object_namespace(object), kind, name);
}

static const char *key_of_workload(const struct subject *workload)
{
    return key_of(workload->object, workload->kind->name, object_name(workload->object));
}

/* A Deployment names each ReplicaSet after itself and a hash. */
static const char *key_of_maker(const json_t *pod)
{
    const char *kind = member_text(object_controller(pod), "kind");
    const char *name = member_text(object_controller(pod), "name"), *dash = strrchr(name, '-');
    return text_is(kind, "ReplicaSet") && dash
               ? key_of(pod, "Deployment", text_copy(name, (size_t)(dash - name)))
               : key_of(pod, kind, name);
}

static bool is_ready(const json_t *pod)
{
    JSON_EACH (condition, member(member(pod, "status"), "conditions"))
        if (text_is(member_text(condition, "type"), "Ready"))
            return text_is(member_text(condition, "status"), "True");
    return false;
}

static const char *fault_of(const struct violation *violation)
{
    return text_format("%d %d %s", violation->rule, violation->writable,
                       violation->item ? violation->item : "");
}

void preflight_suspect(struct preflight *preflight, const struct subject *workload)
{
    struct decision next = next_pod_decide(preflight->suggestion.policy, workload);
    if (decision_refusing_rules(&next).count == 0)
        return;
    const char *key = key_of_workload(workload);
    struct arena *own = arena_switch(preflight->suggestion.arena);
    map_put(&preflight->suspects, key, ARENA_NEW(struct suspect));
    arena_switch(own);
}

static void keep_text(const struct preflight *preflight, struct map *set, const char *text)
{
    struct arena *own = arena_switch(preflight->suggestion.arena);
    set_keep(set, text);
    arena_switch(own);
}

/* Grants are written for the pods: they hold any injected sidecar, and no edit to the template. */
void preflight_add_pod(struct preflight *preflight, const struct subject *pod)
{
    struct suspect *suspect = map_get(&preflight->suspects, key_of_maker(pod->object));
    if (!suspect || !is_ready(pod->object))
        return;
    struct decision next = next_pod_decide(preflight->suggestion.policy, pod);
    if (decision_refusing_rules(&next).count == 0)
        return;
    suspect->ready_pods++;
    struct facts facts = subject_facts(pod);
    struct list obstacles = suggestion_cover(&preflight->suggestion, &facts, &next);
    LIST_EACH (const char, obstacle, &obstacles)
        keep_text(preflight, &suspect->obstacles, obstacle);
    LIST_EACH (const struct violation, violation, &next.violations)
        if (violation->mode == MODE_ENFORCE)
            keep_text(preflight, &suspect->faults, fault_of(violation));
}

void preflight_confirm(struct preflight *preflight, const struct subject *workload)
{
    const struct suspect *suspect = map_get(&preflight->suspects, key_of_workload(workload));
    if (!suspect || !suspect->ready_pods)
        return;
    struct decision next = next_pod_decide(preflight->suggestion.policy, workload);
    struct list confirmed = {0};
    LIST_EACH (const struct violation, violation, &next.violations)
        if (map_get(&suspect->faults, fault_of(violation)))
            list_add(&confirmed, violation);
    next.violations = confirmed;
    struct list rules = decision_refusing_rules(&next);
    if (rules.count == 0)
        return;
    struct owner owner = {object_namespace(workload->object), "", workload->kind->name,
                          object_name(workload->object)};
    const char *title = owner_describe(&owner, suspect->ready_pods);
    keep_text(preflight, &preflight->blockers,
              text_format("%s: %s", title, text_join(&rules, ", ")));
    LIST_EACH (const char, obstacle, &suspect->obstacles.values)
        keep_text(preflight, &preflight->obstacles, text_format("%s: %s", title, obstacle));
}
