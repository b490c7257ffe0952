#include "analysis/diff.h"

#include <stdlib.h>

#include "analysis/pod_changes.h"
#include "engine/load.h"
#include "k8s/idle.h"
#include "k8s/stored.h"
#include "k8s/workload.h"
#include "policy/schema.h"

bool diff_begin(struct diff *diff, const struct policy *from, const struct policy *to,
                struct error *error)
{
    struct file *blank = ARENA_NEW(struct file);
    blank->name = "no policy";
    buffer_add(&blank->content, "{apiVersion: " POLICY_API_VERSION ", kind: " POLICY_KIND "}");
    struct list files = {0};
    list_add(&files, blank);
    *diff = (struct diff){
        from, to, policy_from_files(&files, error), {arena_running(), .drops_uids = true}};
    return diff->blank != NULL;
}

static struct list keep_texts(struct diff *diff, const struct list *texts)
{
    struct list kept = {0};
    LIST_EACH (const char, text, texts)
        list_add(&kept, set_keep(&diff->owners.texts, text));
    return kept;
}

static const struct outcome *keep_outcome(struct diff *diff, const struct outcome *outcome)
{
    const char *key = text_format("%d %s", outcome->effect, text_join(&outcome->lines, "\n"));
    struct arena *own = arena_switch(diff->owners.arena);
    struct outcome *kept = map_get(&diff->outlooks, key);
    if (!kept) {
        kept = ARENA_NEW(struct outcome);
        *kept = (struct outcome){outcome->effect, keep_texts(diff, &outcome->names),
                                 keep_texts(diff, &outcome->lines)};
        map_put(&diff->outlooks, key, kept);
    }
    arena_switch(own);
    return kept;
}

static struct outcome refusal(enum effect effect, const struct decision *decision)
{
    struct map lines = {0};
    LIST_EACH (const struct violation, violation, &decision->violations)
        if (violation->mode == MODE_ENFORCE)
            set_add(&lines, text_format("%s: %s", rule_names[violation->rule], violation->problem));
    return (struct outcome){effect, decision_refusing_rules(decision), lines.values};
}

/* A preview shows what a template can hold, and a pod can hold more, such as a deadline. */
static json_t *pod_made_from(const struct pod *template)
{
    json_t *pod = json_deep_copy(json_pack(
        "{sO*sO}", "metadata", member(template->json, "metadata"), "spec", template->spec));
    json_t *spec = member(pod, "spec");
    if (template->given_account && !*spec_account(spec))
        member_set_text(spec, "serviceAccountName", template->given_account);
    if (template->kind->traits & KIND_LOSES_AFFINITY)
        json_object_del(member(member(spec, "affinity"), "nodeAffinity"),
                        "requiredDuringSchedulingIgnoredDuringExecution");
    return pod;
}

static const json_t *mutated(const struct policy *policy, const struct subject *subject,
                             const struct pod *template)
{
    json_t *pod = pod_made_from(template);
    decide(&(struct question){policy, subject_facts(subject), OCCASION_CREATE, STEP_MUTATE,
                              .kind = kind_pod, .object = pod});
    return pod;
}

/* One policy's answer. Where gpugate is absent or exempts the subject, that of the blank policy. */
struct side {
    const struct policy *policy;
    struct decision decision;
    bool is_checked;
};

static bool ask(const struct diff *diff, const struct policy *policy, const struct subject *subject,
                struct side *side, struct error *error)
{
    if (policy) {
        *side = (struct side){policy, next_pod_decide(policy, subject), true};
        if (!side->decision.exempt)
            return subject_is_decided(subject, &side->decision, error);
    }
    *side = (struct side){diff->blank, next_pod_decide(diff->blank, subject)};
    return true;
}

static struct outcome changes_between(const struct side *from, const struct side *to,
                                      const struct subject *subject)
{
    struct pod_changes changes = {0};
    if (subject->kind == kind_pod && from->decision.pod && to->decision.pod)
        pod_changes_add(&changes, from->decision.pod->json, to->decision.pod->json);
    struct list templates = {0};
    if (kind_is_workload(subject->kind) && (from->is_checked || to->is_checked))
        templates = workload_templates(subject->kind, json_deep_copy(subject->object),
                                       &(to->is_checked ? to : from)->policy->kinds);
    LIST_EACH (const struct template, template, &templates)
        if (template->pod)
            pod_changes_add(&changes, mutated(from->policy, subject, template->pod),
                            mutated(to->policy, subject, template->pod));
    return (struct outcome){changes.lines.values.count ? EFFECT_CHANGED : EFFECT_NONE,
                            changes.fields.values, changes.lines.values};
}

static bool admits(const struct side *side, size_t template)
{
    const struct decision *part = list_at(&side->decision.templates, template);
    return !side->is_checked || (part ? part : &side->decision)->allowed;
}

static struct outcome compare(const struct side *from, const struct side *to,
                              const struct subject *subject)
{
    LIST_EACH (const struct decision, template, &to->decision.templates)
        if (admits(from, template_at) && !admits(to, template_at))
            return refusal(EFFECT_REFUSED, &to->decision);
    bool did = admits(from, SIZE_MAX), does = admits(to, SIZE_MAX);
    if (did && does)
        return changes_between(from, to, subject);
    if (!did && !does)
        return (struct outcome){EFFECT_STILL_REFUSED};
    return did ? refusal(EFFECT_REFUSED, &to->decision) : refusal(EFFECT_ADMITTED, &from->decision);
}

bool diff_add(struct diff *diff, const struct subject *subject, struct error *error)
{
    bool is_pod = subject->kind == kind_pod;
    if ((is_pod ? pod_has_finished : workload_is_idle)(subject->object))
        return true;
    if (is_pod && owners_have_template(&diff->owners, subject->object)) {
        owners_add_pod(&diff->owners, subject->object, NULL, NULL);
        return true;
    }
    struct side from, to;
    if (!ask(diff, diff->from, subject, &from, error) || !ask(diff, diff->to, subject, &to, error))
        return false;
    struct outcome outcome = compare(&from, &to, subject);
    if (is_pod)
        owners_add_pod(&diff->owners, subject->object, keep_outcome(diff, &outcome), NULL);
    else
        owners_add_workload(&diff->owners, subject->object, &to.decision,
                            keep_outcome(diff, &outcome));
    return true;
}

static void add_item(struct list *items, const struct owner *owner, const struct outcome *outcome,
                     size_t pods)
{
    struct diff_item *item = ARENA_NEW(struct diff_item);
    *item = (struct diff_item){owner, outcome, pods};
    list_add(items, item);
}

static int by_effect(const void *first, const void *second)
{
    const struct diff_item *a = *(const struct diff_item *const *)first;
    const struct diff_item *b = *(const struct diff_item *const *)second;
    int order = (int)a->outcome->effect - (int)b->outcome->effect;
    return order ? order : owner_compare(a->owner, b->owner);
}

/* Of the items of one owner and effect, such as a Deployment's and its older ReplicaSet's. */
static struct list join_items(struct diff *diff, const struct list *items)
{
    struct list joined = {0};
    for (size_t start = 0, end; start < items->count; start = end) {
        struct diff_item *first = list_at(items, start);
        struct map names = {0}, lines = {0};
        bool differ = false;
        for (end = start + 1;
             end < items->count && by_effect(&items->items[start], &items->items[end]) == 0;
             end++) {
            const struct diff_item *next = list_at(items, end);
            first->pods += next->pods;
            differ |= next->outcome != first->outcome;
        }
        for (size_t i = start; differ && i < end; i++) {
            const struct outcome *outcome = ((const struct diff_item *)list_at(items, i))->outcome;
            LIST_EACH (const char, name, &outcome->names)
                set_add(&names, name);
            LIST_EACH (const char, line, &outcome->lines)
                set_add(&lines, line);
        }
        if (differ)
            first->outcome = keep_outcome(diff, &(struct outcome){first->outcome->effect,
                                                                  map_sorted_keys(&names),
                                                                  map_sorted_keys(&lines)});
        list_add(&joined, first);
    }
    return joined;
}

static void add_items(struct list *items, const struct owners *owners)
{
    LIST_EACH (const struct owner, owner, &owners->all) {
        const struct owner *top = owners_top(owners, owner);
        bool lacks_item = owner->outlook != NULL;
        for (const struct replicas *each = owner->replicas; each; each = each->next) {
            const struct outcome *outcome = owners_outlook(owners, each);
            lacks_item &= outcome != owner->outlook;
            add_item(items, top, outcome, each->pods);
        }
        if (lacks_item)
            add_item(items, top, owner->outlook, 0);
    }
}

struct list diff_items(struct diff *diff)
{
    struct list items = {0};
    add_items(&items, &diff->owners);
    if (items.count)
        qsort((void *)items.items, items.count, sizeof *items.items, by_effect);
    return join_items(diff, &items);
}
