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

static void apply(struct edit *edit, const struct match *match)
{
    edit->patch->cause = match->profile->name;
    for (enum addition_id id = 0; id < ADDITION_COUNT; id++)
        if (match->profile->add[id] && edit->additions & ADDITION_BIT(id))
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
            vetting_obstacle(edit, match, edit->account, &decision->profile_grants);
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
        if (!grants_find(&edit->grants, edit->account, violation))
            return false;
    return true;
}

static void mend(struct edit *edit)
{
    rule_set enforced = scope_rules(edit->scope, MODE_ENFORCE) & edit->mends;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        if (!rules[rule]->mend || !(enforced & RULE_BIT(rule)))
            continue;
        struct list violations =
            rules_inspect((struct inspection){edit->scope, edit->pod}, RULE_BIT(rule));
        if (violations.count == 0 || scope_mode(edit->scope, rule) != MODE_ENFORCE)
            continue;
        if (is_lifted(edit, &violations)) {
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

struct list mutate_add(struct edit *edit)
{
    edit->account = pod_account(edit->pod);
    struct list reasons = apply_profiles(edit);
    mend(edit);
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

/* Where the record does not fit, a later call takes nothing off. It then leaves these alone unless
 * it changes something else, even if its reasons differ. */
static void annotate(struct edit *edit, const struct list *reasons)
{
    const json_t *annotations = pod_annotations(edit->pod);
    bool changed = edit->patch->changes.count > edit->first_addition;
    bool is_first =
        !member(annotations, ANNOTATION_PROFILES) && !member(annotations, ANNOTATION_SKIPPED);
    struct list lines = changed ? record_lines(edit) : (struct list){0};
    if (lines.count && record_can_name(edit->pod))
        edit_annotate(edit, ANNOTATION_ADDED, text_join(&lines, "\n"));
    if (changed)
        edit_annotate(edit, ANNOTATION_PROFILES, text_join(&edit->decision->profiles, ","));
    if (reasons->count && (changed || is_first))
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
    hide_gpus(edit, NULL);
    annotate(edit, &reasons);
    afresh_end(edit, &afresh);
}

static void mutate_update(struct edit *edit, const struct pod *old)
{
    struct map lines = {0};
    record_read(old->json, &lines);
    if (lines.values.count == 0)
        mutate_foresee(edit, &lines);
    put_back_additions(edit, old, &lines);
    put_back_removals(edit, old);
    hide_gpus(edit, old);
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
