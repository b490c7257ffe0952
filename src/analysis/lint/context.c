#include "analysis/lint/context.h"

#include <string.h>

#include "base/arena.h"
#include "base/glob.h"
#include "policy/presets.h"

const struct node *lint_later(const struct lint *lint, const struct node *a, const struct node *b)
{
    if (!a || !b)
        return a ? a : b;
    return (uintptr_t)map_get(&lint->files, b->file) > (uintptr_t)map_get(&lint->files, a->file)
               ? b
               : a;
}

struct set_facts *lint_set_facts(struct lint *lint, const struct namespaces *set)
{
    struct set_facts *facts = &lint->sets[set->number];
    if (facts->changed)
        return facts;
    facts->changed = set->origin;
    facts->has_selector = set->selector != NULL;
    LIST_EACH (const struct namespaces, inner, &set->sets) {
        const struct set_facts *held = lint_set_facts(lint, inner);
        facts->has_selector |= held->has_selector;
        facts->changed = lint_later(lint, facts->changed, held->changed);
        LIST_EACH (const struct node, wildcard, &held->wildcards.values)
            map_add(&facts->wildcards, wildcard->text, wildcard);
    }
    LIST_EACH (const struct node, entry, &set->origin->items) {
        facts->changed = lint_later(lint, facts->changed, entry);
        if (strchr(entry->text, '*'))
            map_add(&facts->wildcards, entry->text, entry);
    }
    return facts;
}

void lint_report(struct lint *lint, const char *check, const struct node *origin,
                 const char *message)
{
    struct arena *scratch = arena_switch(lint->arena);
    struct finding *finding = ARENA_NEW(struct finding);
    *finding =
        (struct finding){check, origin ? node_place(origin) : "", text_format("%s", message)};
    list_add(&lint->findings, finding);
    arena_switch(scratch);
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
    const uint8_t *memberships = namespaces_place(&lint->by_name.sets, name, NULL);
    LIST_EACH (const struct node, entry, &set->origin->items) {
        const struct namespaces *inner =
            entry->text[0] == '@' ? map_get(&lint->policy->sets.named, entry->text + 1) : NULL;
        if (inner ? memberships[inner->number] == INSIDE : glob_match(entry->text, name))
            return inner ? lint_later(lint, lint_find_holder(lint, inner, name), entry) : entry;
    }
    return NULL;
}

/* A registry's name with a star in it that another registry can satisfy. In a plain pattern a star
 * also crosses a slash, so a host that starts with one matches a path on any registry. */
static bool reaches_other_registries(const char *pattern, bool is_plain)
{
    size_t length = strcspn(pattern, "/"), name = strcspn(pattern, "/:@");
    const char *star = memchr(pattern, '*', name);
    return star && memchr(pattern, '.', name) &&
           (pattern[name - 1] == '*' || (is_plain && pattern[length]));
}

void lint_images(struct lint *lint, const char *subject, const struct node *list, bool is_plain)
{
    if (list)
        LIST_EACH (const struct node, pattern, &list->items)
            if (reaches_other_registries(pattern->text, is_plain))
                lint_report(lint, "wildcard-registry", pattern,
                            text_format("%s the image pattern %s, which also matches registries "
                                        "that others own; write the host in full, then /*",
                                        subject, text_quote(pattern->text)));
}
