#include "engine/decide.h"

#include "base/arena.h"
#include "base/text.h"
#include "engine/exempt.h"
#include "engine/gpu.h"
#include "engine/judge.h"
#include "engine/mutate.h"
#include "engine/own_limits.h"
#include "engine/templates.h"
#include "engine/wording.h"
#include "k8s/selector.h"
#include "k8s/workload.h"

static struct list *notes_for(const struct question *question, struct decision *decision)
{
    return question->explain ? &decision->explanation : NULL;
}

/* The patch, made for a copy, then shows what the pod lacks. */
static void mutate_stored(struct scope *scope, struct decision *decision, struct list *notes)
{
    const struct pod *stored = decision->pod;
    decision->pod = pod_copy(stored);
    mutate(scope, OCCASION_STORED, NULL, decision, notes);
    decision->pod = stored;
    struct list exposed = {0};
    LIST_EACH (const struct container, hidden, &decision->hidden)
        if (!container_variable(list_at(&stored->containers, hidden->number), VISIBLE_DEVICES))
            list_add(&exposed, hidden);
    decision->hidden = exposed;
}

static void explain_tenants(const struct scope *scope, struct list *notes)
{
    size_t next = 0;
    LIST_EACH (const struct tenant, tenant, &scope->candidates) {
        bool applies = tenant == list_at(&scope->tenants, next);
        struct list keys = {0};
        next += applies;
        if (tenant->sets_modes)
            list_add(&keys, "rules");
        for (enum setting_id id = 0; id < SETTING_COUNT; id++)
            if (tenant->sets_settings & SETTING_BIT(id))
                list_add(&keys, setting_keys[id]);
        const char *verdict = applies ? text_format("applies, and sets %s",
                                                    keys.count ? text_join(&keys, ", ") : "nothing")
                              : tenant_has_expired(tenant, scope->facts->now)
                                  ? text_format("expired after %s", tenant->last_day)
                              : tenant->pods ? text_format("is only for pods labelled %s",
                                                           selector_describe(tenant->pods))
                                             : "depends on the namespace's labels";
        list_add(notes, text_format("tenant entry \"%s\" (%s) %s", tenant->name,
                                    node_place(tenant->origin), verdict));
    }
}

static void judge_object(const struct question *question, struct scope *scope,
                         const struct pod *old, struct decision *decision)
{
    struct list *notes = notes_for(question, decision);
    if (decision->pod)
        scope_take_pod(scope, decision->pod);
    decision->tenants = scope->tenants;
    if (notes)
        explain_tenants(scope, notes);
    judge(scope, question->occasion, old, decision, notes);
}

static void decide_pod(const struct question *question, struct scope *scope, const struct pod *old,
                       struct decision *decision)
{
    struct list *notes = notes_for(question, decision);
    enum occasion occasion = question->occasion;
    if (occasion == OCCASION_RESTART)
        decision->pod = pod_without_ephemeral(decision->pod);
    if (question->steps & STEP_MUTATE && occasion == OCCASION_STORED)
        mutate_stored(scope, decision, notes);
    else if (question->steps & STEP_MUTATE)
        mutate(scope, occasion, old, decision, notes);
    if (question->steps & STEP_JUDGE)
        judge_object(question, scope, old, decision);
}

/* What was added to a copy, or to metadata that the template cannot have, is no patch. */
static void keep_real_changes(struct decision *decision)
{
    const struct pod *pod = decision->pod;
    if (!pod->is_copy && !(pod->kind->traits & KIND_NO_METADATA))
        return;
    const char *spec = text_format("%s/spec/", pod->pointer);
    struct list real = {0};
    LIST_EACH (const struct change, change, &decision->patch.changes)
        if (!pod->is_copy && text_starts(change->pointer, spec))
            list_add(&real, change);
    decision->patch.changes = real;
}

static void join_sets(struct map *all, const struct list *names)
{
    LIST_EACH (const char, name, names)
        set_add(all, name);
}

static void join_lists(struct list *all, const struct list *items)
{
    LIST_EACH (const void, item, items)
        list_add(all, item);
}

static void join(struct decision *whole)
{
    struct map profiles = {0}, skipped = {0};
    LIST_EACH (const struct decision, part, &whole->templates) {
        bool is_alone = whole->templates.count == 1 || !part->pod;
        whole->allowed &= part->allowed;
        whole->unreadable = whole->unreadable ? whole->unreadable : part->unreadable;
        whole->pod = whole->pod ? whole->pod : part->pod;
        join_lists(&whole->patch.changes, &part->patch.changes);
        join_sets(&profiles, &part->profiles);
        join_sets(&skipped, &part->skipped);
        join_sets(&whole->profile_grants, &part->profile_grants.values);
        join_lists(&whole->hidden, &part->hidden);
        LIST_EACH (const char, notice, &part->notices)
            list_add(&whole->notices,
                     is_alone ? notice : text_format("%s: %s", part->path, notice));
        join_lists(&whole->violations, &part->violations);
        join_lists(&whole->granted, &part->granted);
        join_sets(&whole->grants, &part->grants.values);
        LIST_EACH (const char, note, &part->explanation)
            list_add(&whole->explanation,
                     is_alone ? note : text_format("%s: %s", part->path, note));
    }
    whole->profiles = profiles.values;
    whole->skipped = skipped.values;
}

static void preview(const struct question *question, struct scope *scope, struct decision *whole)
{
    struct list found =
        workload_templates(question->kind, question->object, &question->policy->kinds);
    LIST_EACH (const struct template, template, &found) {
        struct decision *part = ARENA_NEW(struct decision);
        *part = (struct decision){.allowed = !template->unreadable,
                                  .unreadable = template->unreadable,
                                  .exempt = whole->exempt,
                                  .path = template->path,
                                  .pod = template->pod};
        if (template->unseen && !whole->exempt)
            list_add(&part->notices, template->unseen);
        if (part->pod && !whole->exempt) {
            decide_pod(question, scope, NULL, part);
            templates_warn_of_pool(question->kind, question->object, part);
            keep_real_changes(part);
        }
        part->warnings = word_warnings(part, MODE_WARN);
        list_add(&whole->templates, part);
    }
    join(whole);
}

/* Reads a pod or a claim. A workload's templates are read one by one. */
static bool read_object(const struct question *question, struct decision *decision,
                        const struct pod **old, struct error *error)
{
    if (question->unread)
        return error_set(error, "%s", question->unread);
    if (kind_is_workload(question->kind))
        return true;
    if (question->kind != kind_pod) {
        decision->claim = claim_read(question->kind, question->object, error);
        return decision->claim != NULL;
    }
    decision->pod = pod_read(kind_pod, question->object, error);
    if (!decision->pod || question->occasion != OCCASION_UPDATE)
        return decision->pod != NULL;
    if (!json_is_object(question->old_object))
        return error_set(error, "the UPDATE has no oldObject");
    *old = pod_read(kind_pod, question->old_object, error);
    return *old || error_prefix(error, "oldObject.");
}

static void decide_object(const struct question *question, struct scope *scope,
                          const struct pod *old, struct decision *decision)
{
    enum occasion occasion = question->occasion;
    if (kind_is_workload(question->kind) && occasion == OCCASION_PREVIEW)
        preview(question, scope, decision);
    else if (decision->exempt && decision->pod && occasion == OCCASION_CREATE &&
             question->steps & STEP_MUTATE)
        mutate_exempt(scope, decision);
    else if (decision->exempt)
        return;
    else if (decision->pod)
        decide_pod(question, scope, old, decision);
    else if (!decision->claim)
        templates_mutate(scope, question->kind, question->object,
                         occasion == OCCASION_UPDATE ? question->old_object : NULL, decision);
    else if (question->steps & STEP_JUDGE && occasion != OCCASION_UPDATE) /* it cannot change */
        judge_object(question, scope, NULL, decision);
}

static bool is_uneventful(const struct decision *decision)
{
    return !decision->unreadable && decision->patch.changes.count == 0 &&
           decision->notices.count == 0 && decision->violations.count == 0;
}

struct decision decide(const struct question *question)
{
    struct facts facts = question->facts;
    /* A workload's pods are created by its controller, whoever wrote it. */
    if (question->kind->controller)
        facts_set_user(&facts, question->kind->controller);
    if (!*facts.namespace)
        facts.labels = json_object();
    struct scope scope = scope_of(question->policy, &facts);
    struct decision decision = {.allowed = true, .path = ""};
    const struct pod *old = NULL;
    struct error error;
    if (!read_object(question, &decision, &old, &error))
        decision = (struct decision){.unreadable = text_format("%s", error.text), .path = ""};

    decision.exempt = exempt_reason(&scope, question->kind, decision.pod);
    if (question->explain)
        namespaces_explain(&scope.policy->sets, facts.namespace, facts.labels,
                           &decision.explanation);
    if (!decision.unreadable)
        decide_object(question, &scope, old, &decision);
    if (decision.exempt) {
        decision.allowed = true;
        return decision;
    }
    struct list limits = {0};
    if (question->kind == kind_pod && decision.pod && question->steps & STEP_JUDGE)
        limits = own_limits(&scope, decision.pod);
    if (!is_uneventful(&decision) || limits.count)
        scope_is_in(&scope, question->policy->exempt_namespaces);
    if (!decision.allowed)
        decision.help = json_string_value(scope_setting(&scope, SETTING_HELP));
    if (scope.needs_labels)
        return (struct decision){.needs_labels = true};
    decision.warnings = word_warnings(&decision, MODE_WARN);
    word_limits(&limits, &decision.warnings);
    return decision;
}
