#include "engine/mutate.h"

#include "base/arena.h"
#include "engine/additions/account.h"
#include "engine/afresh.h"
#include "engine/hide.h"
#include "engine/match.h"
#include "engine/put_back.h"
#include "engine/rename.h"
#include "engine/vetting.h"

#define SKIPPED_ANNOTATION_MAX (4 * KIB)

static void apply(struct edit *edit, const struct match *match, bool restrictions)
{
    edit->patch->cause = match->profile->name;
    for (enum addition_id id = 0; id < ADDITION_COUNT; id++)
        if (match->profile->add[id] && edit->additions & ADDITION_BIT(id) &&
            additions[id]->only_restricts == restrictions)
            additions[id]->apply(edit, match, match->profile->add[id]);
}

/* Returns why profiles were skipped. */
static struct list apply_profiles(struct edit *edit)
{
    struct decision *decision = edit->decision;
    struct list matches = match_profiles(edit);
    struct list reasons = {0}, applied = {0};
    account_settle(edit, &matches);
    LIST_EACH (const struct match, match, &matches) {
        const char *name = match->profile->name;
        const char *reason =
            vetting_obstacle(edit, match, edit->account, &decision->profile_grants);
        if (reason) {
            const char *notice = text_format("profile \"%s\" is skipped: %s", name, reason);
            list_add(&decision->skipped, name);
            list_add(&decision->notices, notice);
            list_add(&reasons, text_format("%s: %s", name, reason));
            EDIT_NOTE(edit, "%s", notice);
        } else {
            apply(edit, match, false);
            list_add(&applied, match);
            list_add(&decision->profiles, name);
            EDIT_NOTE(edit, "profile \"%s\" applies", name);
        }
    }
    LIST_EACH (const struct match, match, &applied)
        apply(edit, match, true);
    return reasons;
}

static bool is_lifted(struct edit *edit, const struct list *violations)
{
    LIST_EACH (const struct violation, violation, violations)
        if (!grants_find(&edit->grants, edit->account, violation))
            return false;
    return true;
}

/* Returns whether it added anything. */
static bool mend(struct edit *edit, enum rule_id rule)
{
    if (!rules[rule]->mend || !(scope_rules_to_enforce(edit->scope) & edit->mends & RULE_BIT(rule)))
        return false;
    struct list violations =
        rules_inspect((struct inspection){edit->scope, edit->pod}, RULE_BIT(rule));
    if (violations.count == 0 || !scope_would_enforce(edit->scope, rule))
        return false;
    if (is_lifted(edit, &violations)) {
        EDIT_NOTE(edit, "%s adds nothing: a grant lifts it", rule_names[rule]);
        return false;
    }
    size_t before = edit->patch->changes.count;
    edit->patch->cause = rule_names[rule];
    rules[rule]->mend(edit);
    if (edit->patch->changes.count > before)
        EDIT_NOTE(edit, "%s adds what the pod lacks", rule_names[rule]);
    return edit->patch->changes.count > before;
}

/* Profiles and tenant entries go by a pod's labels, and may bring more. */
static void settle_labels(struct edit *edit)
{
    do
        scope_take_pod(edit->scope, edit->pod);
    while (mend(edit, RULE_LABEL));
}

struct list mutate_add(struct edit *edit)
{
    edit->account = pod_account(edit->pod);
    settle_labels(edit);
    size_t before = edit->patch->changes.count;
    struct list reasons = apply_profiles(edit);
    if (edit->patch->changes.count > before)
        settle_labels(edit);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (rule != RULE_LABEL)
            mend(edit, rule);
    return reasons;
}

void mutate_foresee(const struct edit *edit, struct map *lines)
{
    struct decision scratch = {.pod = pod_copy(edit->pod)};
    struct edit copy = edit_begin(edit->scope, &scratch);
    copy.additions = edit->additions;
    copy.mends = edit->mends;
    mutate_add(&copy);
    struct list foreseen = record_lines(&copy);
    LIST_EACH (const char, line, &foreseen)
        set_add(lines, line);
}

static void annotate(struct edit *edit, const struct list *reasons)
{
    bool changed = edit->patch->changes.count > edit->first_addition;
    struct list lines = changed ? record_lines(edit) : (struct list){0};
    if (lines.count && record_can_name(edit->pod))
        edit_annotate(edit, ANNOTATION_ADDED, text_join(&lines, "\n"));
    if (changed)
        edit_annotate(edit, ANNOTATION_PROFILES, text_join(&edit->decision->profiles, ","));
    if (reasons->count)
        edit_annotate(edit, ANNOTATION_SKIPPED,
                      text_escape(text_join(reasons, "; "), SKIPPED_ANNOTATION_MAX));
}

static void mutate_new(struct edit *edit)
{
    struct map lines = {0};
    record_read(edit->pod->json, &lines);
    struct afresh afresh = afresh_begin(edit, &lines);
    rename_resources(edit);
    struct list reasons = mutate_add(edit);
    if (edit->hides)
        hide_gpus(edit);
    annotate(edit, &reasons);
    afresh_end(edit, &afresh);
}

/* A container that is added for debugging gets nothing, and is held back like the rest. */
static void confine_new_containers(struct edit *edit, const struct pod *old)
{
    struct map old_containers = pod_containers_by_name(old);
    edit->new_containers = (struct list){0};
    POD_EACH_CONTAINER (container, edit->pod)
        if (!map_get(&old_containers, container->name))
            list_add(&edit->new_containers, container);
    if (edit->new_containers.count == 0)
        return;
    const struct map *applied = edit_listed(edit, ANNOTATION_PROFILES);
    struct list profiles = scope_profiles(edit->scope);
    LIST_EACH (const struct profile, profile, &profiles)
        if (map_get(applied, profile->name))
            apply(edit, &(struct match){profile}, true);
    scope_take_pod(edit->scope, edit->pod);
    if (edit->hides)
        hide_gpus(edit);
}

static void mutate_update(struct edit *edit, const struct pod *old)
{
    struct map lines = {0};
    record_read(old->json, &lines);
    if (lines.values.count == 0)
        mutate_foresee(edit, &lines);
    put_back_additions(edit, old, &lines);
    put_back_removals(edit, old);
    confine_new_containers(edit, old);
}

void mutate(struct scope *scope, enum occasion occasion, const struct pod *old,
            struct decision *decision, struct list *notes)
{
    struct edit edit = edit_begin(scope, decision);
    if (notes && (old || pod_is_mirror(edit.pod)))
        list_add(notes, old ? "profiles apply only when a pod is created"
                            : "profiles never apply to a mirror pod");
    if (pod_is_mirror(edit.pod))
        return;
    edit.notes = notes;
    edit.is_preview = occasion == OCCASION_PREVIEW;
    if (occasion == OCCASION_STORED) { /* only a copy changes, so a trial need not hold back */
        edit.mends = ~(rule_set)0;
        edit.hides = true;
    }
    if (!old)
        mutate_new(&edit);
    else if (!json_equal(edit.pod->spec, old->spec))
        mutate_update(&edit, old);
}

void mutate_exempt(struct scope *scope, struct decision *decision)
{
    struct map lines = {0};
    record_read(decision->pod->json, &lines);
    struct edit edit = edit_begin(scope, decision);
    if (lines.values.count == 1 && !edit.was_mutated &&
        text_starts(list_at(&lines.values, 0), "/spec/serviceAccountName "))
        afresh_begin(&edit, &lines);
}
