#include "analysis/lint/context.h"

#include <string.h>

#include "base/arena.h"
#include "base/glob.h"
#include "engine/scope.h"
#include "policy/presets.h"

const struct node *lint_later(const struct lint *lint, const struct node *a, const struct node *b)
{
    if (!a || !b)
        return a ? a : b;
    return (uintptr_t)map_get(&lint->files, b->file) > (uintptr_t)map_get(&lint->files, a->file)
               ? b
               : a;
}

struct settings lint_settings_in(const struct lint *lint, const struct namespaces *set)
{
    const struct namespaces *leaf = set;
    const struct node *first;
    while ((first = list_at(&leaf->origin->items, 0)) && first->text[0] == '@')
        leaf = list_at(&leaf->sets, 0);
    struct facts facts = {first ? first->text : "*", member(leaf->selector, "matchLabels")};
    struct scope scope = scope_of(lint->policy, &facts);
    struct settings settings = lint->policy->settings;
    LIST_EACH (const struct tenant, tenant, &lint->policy->tenants)
        if (tenant->namespaces == set || scope_membership(&scope, tenant->namespaces) == INSIDE)
            tenant_apply(tenant, &settings);
    return settings;
}

struct set_facts *lint_set_facts(struct lint *lint, const struct namespaces *set)
{
    struct set_facts *facts = &lint->sets[set->number];
    if (facts->changed)
        return facts;
    *facts = (struct set_facts){.enforced = rule_set_named("*"),
                                .changed = set->origin,
                                .has_selector = set->selector != NULL};
    if (set->selector) {
        struct settings settings = lint_settings_in(lint, set);
        facts->enforced = rules_at_least(&settings, MODE_ENFORCE);
    }
    LIST_EACH (const struct namespaces, inner, &set->sets) {
        const struct set_facts *held = lint_set_facts(lint, inner);
        facts->enforced &= held->enforced;
        facts->has_selector |= held->has_selector;
        facts->changed = lint_later(lint, facts->changed, held->changed);
        LIST_EACH (const struct node, wildcard, &held->wildcards.values)
            map_add(&facts->wildcards, wildcard->text, wildcard);
    }
    LIST_EACH (const struct node, entry, &set->origin->items) {
        facts->changed = lint_later(lint, facts->changed, entry);
        if (entry->text[0] == '@')
            continue;
        if (strchr(entry->text, '*'))
            map_add(&facts->wildcards, entry->text, entry);
        struct arena_mark mark = arena_mark();
        struct scope scope = scope_of(lint->policy, &(struct facts){entry->text});
        facts->enforced &= rules_at_least(&scope.settings, MODE_ENFORCE);
        arena_rewind(mark);
    }
    return facts;
}

void lint_report(struct lint *lint, const char *check, const struct node *origin,
                 const char *message)
{
    struct finding *finding = ARENA_NEW(struct finding);
    *finding = (struct finding){check, origin ? node_place(origin) : "", message};
    list_add(&lint->findings, finding);
}

void lint_report_unless_preset(struct lint *lint, const char *check, const struct node *origin,
                               const char *message)
{
    if (!preset_is_file(origin->file))
        lint_report(lint, check, origin, message);
}

void lint_wildcards(struct lint *lint, const struct node *origin, const char *subject,
                    const struct namespaces *set)
{
    LIST_EACH (const struct node, wildcard, &lint_set_facts(lint, set)->wildcards.values)
        lint_report(
            lint, "wildcard-namespace", lint_later(lint, origin, wildcard),
            text_format("%s the wildcard namespace \"%s\": tenants must not be able to create a "
                        "namespace that matches",
                        subject, wildcard->text));
}

const struct node *lint_mode_origin(const struct lint *lint, enum rule_id rule)
{
    return node_get(node_get(lint->policy->merged, "rules"), rule_names[rule]);
}

const struct node *lint_find_holder(const struct lint *lint, const struct namespaces *set,
                                    const char *name)
{
    const uint8_t *memberships = namespaces_place(&lint->policy->sets, name, NULL);
    LIST_EACH (const struct node, entry, &set->origin->items) {
        const struct namespaces *inner =
            entry->text[0] == '@' ? map_get(&lint->policy->sets.named, entry->text + 1) : NULL;
        if (inner ? memberships[inner->number] == INSIDE : glob_match(entry->text, name))
            return inner ? lint_later(lint, lint_find_holder(lint, inner, name), entry) : entry;
    }
    return NULL;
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
        struct arena_mark mark = arena_mark();
        facts->shares =
            strchr(entry->text, '*')
                ? overlaps(own, entry->text)
                : namespaces_place(&lint->policy->sets, entry->text, NULL)[own->number] != OUTSIDE;
        arena_rewind(mark);
    }
    return facts->shares;
}
