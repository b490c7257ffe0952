#include "analysis/lint/stand_ins.h"

#include "base/arena.h"
#include "base/glob.h"
#include "engine/rules/rule.h"
#include "k8s/selector.h"

static const struct stand_in *stand_in_new(const char *name, const struct namespaces *selector)
{
    struct stand_in *stand_in = ARENA_NEW(struct stand_in);
    *stand_in = (struct stand_in){name, selector};
    return stand_in;
}

static void gather(const struct namespaces *set, struct map *visited, struct list *stand_ins,
                   size_t most)
{
    if (!set->has_members || (*set->name && !set_add(visited, set->name)))
        return;
    if (set->selector)
        list_add(stand_ins, stand_in_new("*", set));
    for (size_t i = 0, held = 0; i < set->origin->items.count && stand_ins->count < most; i++) {
        const struct node *entry = list_at(&set->origin->items, i);
        if (entry->text[0] == '@')
            gather(list_at(&set->sets, held++), visited, stand_ins, most);
        else
            list_add(stand_ins, stand_in_new(entry->text, NULL));
    }
}

struct list lint_stand_ins(const struct namespaces *set)
{
    struct list stand_ins = {0};
    gather(set, &(struct map){0}, &stand_ins, SIZE_MAX);
    return stand_ins;
}

const struct stand_in *lint_first_stand_in(const struct namespaces *set)
{
    struct list stand_ins = {0};
    if (set)
        gather(set, &(struct map){0}, &stand_ins, 1);
    return stand_ins.count ? list_at(&stand_ins, 0) : stand_in_new("*", NULL);
}

/* The fewest labels that the selector takes. */
static const json_t *labels_for(const json_t *selector)
{
    json_t *labels = json_object();
    JSON_EACH (expression, member(selector, "matchExpressions")) {
        const char *key = member_text(expression, "key"),
                   *test = member_text(expression, "operator");
        if (text_is(test, "In"))
            json_object_set(labels, key, json_array_get(member(expression, "values"), 0));
        else if (text_is(test, "Exists") && !member(labels, key))
            member_set_text(labels, key, "*");
    }
    MEMBER_EACH (key, value, member(selector, "matchLabels"))
        json_object_set(labels, key, value);
    return labels;
}

struct scope lint_scope(const struct lint *lint, const struct stand_in *stand_in)
{
    struct facts *facts = ARENA_NEW(struct facts);
    const json_t *labels = stand_in->selector ? labels_for(stand_in->selector->selector) : NULL;
    const char *name = member_text(labels, NAME_LABEL);
    *facts = (struct facts){*name ? name : stand_in->name, labels, .now = lint->now};
    facts_set_user(facts, "");
    return scope_of(labels ? lint->policy : &lint->by_name, facts);
}

rule_set lint_enforced(const struct settings *settings)
{
    return rules_with_included(rules_at_least(settings, MODE_ENFORCE) | settings->on_trial);
}

static rule_set enforced_at(const struct lint *lint, struct stand_in stand_in)
{
    struct arena_mark mark = arena_mark();
    struct scope scope = lint_scope(lint, &stand_in);
    rule_set enforced = lint_enforced(&scope.settings);
    arena_rewind(mark);
    return enforced;
}

rule_set lint_enforced_in(struct lint *lint, const struct namespaces *set)
{
    struct set_facts *facts = &lint->sets[set->number];
    if (facts->knows_enforced)
        return facts->enforced;
    facts->knows_enforced = true;
    facts->enforced = set->selector ? enforced_at(lint, (struct stand_in){"*", set}) : ~(rule_set)0;
    LIST_EACH (const struct namespaces, inner, &set->sets)
        facts->enforced &= lint_enforced_in(lint, inner);
    LIST_EACH (const struct node, entry, &set->origin->items)
        if (entry->text[0] != '@')
            facts->enforced &= enforced_at(lint, (struct stand_in){entry->text});
    return facts->enforced;
}

bool lint_set_holds(const struct lint *lint, const struct namespaces *set, const char *name)
{
    struct arena_mark mark = arena_mark();
    bool holds = namespaces_place(&lint->by_name.sets, name, NULL)[set->number] == INSIDE;
    arena_rewind(mark);
    return holds;
}

bool lint_holds_all(const struct lint *lint, const struct namespaces *set,
                    const struct namespaces *own)
{
    if (set == own)
        return true;
    struct list stand_ins = lint_stand_ins(own), theirs = {0};
    LIST_EACH (const struct stand_in, stand_in, &stand_ins) {
        bool holds = lint_set_holds(lint, set, stand_in->name);
        if (stand_in->selector && theirs.count == 0)
            theirs = lint_stand_ins(set);
        for (size_t i = 0; stand_in->selector && i < theirs.count && !holds; i++)
            holds = ((const struct stand_in *)list_at(&theirs, i))->selector == stand_in->selector;
        if (!holds)
            return false;
    }
    return true;
}

static bool overlaps(const struct namespaces *set, const char *pattern)
{
    struct arena_mark mark = arena_mark();
    struct list names = namespaces_names(set);
    bool found = false;
    LIST_EACH (const char, name, &names)
        found = found || glob_overlap(name, pattern);
    arena_rewind(mark);
    return found;
}

bool lint_may_share(struct lint *lint, const struct namespaces *own, const struct namespaces *set)
{
    struct set_facts *facts = lint_set_facts(lint, set);
    if (!own || own == set)
        return set->has_members;
    if (facts->has_selector || lint_set_facts(lint, own)->has_selector)
        return set->has_members && own->has_members;
    if (facts->compared == own)
        return facts->shares;
    facts->compared = own;
    facts->shares = false;
    LIST_EACH (const struct namespaces, inner, &set->sets)
        facts->shares = facts->shares || lint_may_share(lint, own, inner);
    LIST_EACH (const struct node, entry, &set->origin->items) {
        if (facts->shares || entry->text[0] == '@')
            continue;
        facts->shares = strchr(entry->text, '*') ? overlaps(own, entry->text)
                                                 : lint_set_holds(lint, own, entry->text);
    }
    return facts->shares;
}
