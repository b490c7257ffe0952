#include "engine/mutate.h"

#include "base/arena.h"
#include "engine/additions/account.h"
#include "engine/env_offsets.h"
#include "engine/hide.h"
#include "engine/match.h"
#include "engine/rename.h"
#include "engine/trial.h"

#define SKIPPED_ANNOTATION_MAX (4 * KIB)

static void apply(struct edit *edit, const struct match *match)
{
    edit->patch->cause = match->profile->name;
    for (enum addition_id id = 0; id < ADDITION_COUNT; id++)
        if (match->profile->add[id] &&
            (!edit->is_template || id == ADDITION_ACCOUNT || id == ADDITION_TOLERATIONS))
            additions[id]->apply(edit, match, match->profile->add[id]);
}

/* Returns why profiles were skipped. */
static struct list apply_profiles(struct edit *edit)
{
    struct decision *decision = edit->decision;
    struct list matches = match_profiles(edit);
    struct list reasons = {0};
    account_settle(edit, &matches);
    LIST_EACH (const struct match, match, &matches) {
        const char *name = match->profile->name;
        const char *reason =
            trial_obstacle(edit, match, pod_account(edit->pod), &decision->profile_grants);
        if (reason) {
            const char *notice = text_format("profile \"%s\" is skipped: %s", name, reason);
            list_add(&decision->skipped, name);
            list_add(&decision->notices, notice);
            list_add(&reasons, text_format("%s: %s", name, reason));
            EDIT_NOTE(edit, "%s", notice);
        } else {
            apply(edit, match);
            list_add(&decision->profiles, name);
            EDIT_NOTE(edit, "profile \"%s\" applies", name);
        }
    }
    return reasons;
}

static bool is_lifted(struct edit *edit, const struct list *violations)
{
    LIST_EACH (const struct violation, violation, violations)
        if (!grants_find(&edit->grants, pod_account(edit->pod), violation))
            return false;
    return true;
}

static void mend(struct edit *edit)
{
    rule_set enforced = scope_rules(edit->scope, MODE_ENFORCE);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        if (!rules[rule]->mend || !(enforced & RULE_BIT(rule)))
            continue;
        struct list violations =
            rules_inspect((struct inspection){edit->scope, edit->pod}, RULE_BIT(rule));
        if (violations.count == 0 || scope_mode(edit->scope, rule) != MODE_ENFORCE)
            continue;
        if (!edit->patch->restores && is_lifted(edit, &violations)) {
            EDIT_NOTE(edit, "%s adds nothing: a grant lifts it", rule_names[rule]);
            continue;
        }
        size_t before = edit->patch->changes.count;
        edit->patch->cause = rule_names[rule];
        rules[rule]->mend(edit);
        if (edit->patch->changes.count > before)
            EDIT_NOTE(edit, "%s adds what the pod lacks", rule_names[rule]);
    }
}

/* A later call that changes nothing else leaves these alone, even if its reasons differ. */
static void annotate(struct edit *edit, const struct list *reasons)
{
    const json_t *annotations = pod_annotations(edit->pod);
    bool changed = edit->patch->changes.count > 0;
    bool is_first =
        !member(annotations, ANNOTATION_PROFILES) && !member(annotations, ANNOTATION_SKIPPED);
    if (changed)
        edit_annotate(edit, ANNOTATION_PROFILES, text_join(&edit->decision->profiles, ","));
    if (reasons->count && (changed || is_first))
        edit_annotate(edit, ANNOTATION_SKIPPED,
                      text_escape(text_join(reasons, "; "), SKIPPED_ANNOTATION_MAX));
    hide_record(edit);
    env_offsets_record(edit);
}

/* `kubectl apply` replaces some lists whole, such as tolerations, and the API server rejects a pod
 * that has lost any. The old pod was admitted with whatever is put back, so no grant is asked. */
static void restore(struct edit *edit)
{
    struct map applied = {0};
    struct list names =
        text_split(member_text(pod_annotations(edit->old), ANNOTATION_PROFILES), ',');
    LIST_EACH (const char, name, &names)
        set_add(&applied, name);
    edit->patch->restores = true;
    if (!edit->is_template)
        rename_resources(edit);
    struct list matches = match_profiles(edit);
    LIST_EACH (const struct match, match, &matches)
        set_add(&applied, match->profile->name);
    LIST_EACH (const struct profile, profile, &edit->scope->policy->profiles)
        if (map_get(&applied, profile->name))
            apply(edit, &(struct match){profile, edit->pod->containers});
    if (!edit->is_template)
        mend(edit);
    edit->patch->restores = false;
}

void mutate(struct scope *scope, enum occasion occasion, const struct pod *old,
            struct decision *decision, struct list *notes)
{
    struct edit edit = edit_begin(scope, decision, old);
    if (notes && (old || pod_is_mirror(edit.pod)))
        list_add(notes, old ? "profiles apply only when a pod is created"
                            : "profiles never apply to a mirror pod");
    if (pod_is_mirror(edit.pod))
        return;
    if (old) {
        if (!json_equal(edit.pod->spec, old->spec)) {
            restore(&edit);
            hide_gpus(&edit);
        }
        return;
    }
    edit.notes = notes;
    edit.is_preview = occasion == OCCASION_PREVIEW;
    rename_resources(&edit);
    hide_take_back(&edit);
    struct list reasons = apply_profiles(&edit);
    mend(&edit);
    hide_gpus(&edit);
    if (occasion != OCCASION_STORED)
        annotate(&edit, &reasons);
}

void mutate_template(struct edit *edit)
{
    edit->is_template = true;
    if (edit->old)
        restore(edit);
    else
        apply_profiles(edit);
}
