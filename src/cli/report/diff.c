#include "cli/report/diff.h"

#include <stdlib.h>

#include "cli/report/rows.h"
#include "cli/terminal.h"
#include "inventory/inventory.h"

/* Three sections of these stay below the 65,536 characters of a comment on GitHub. */
#define GROUPS_MAX 10
#define GROUP_LINES_MAX 5
#define GROUP_OWNERS_MAX 5
#define LINE_BYTES_MAX 190

static const struct {
    const char *key;
    const char *names;
    const char *heading;
    enum colour colour;
} sections[] = {
    [EFFECT_REFUSED] = {"refused", "rules", "Would be refused", COLOUR_RED},
    [EFFECT_ADMITTED] = {"admitted", "rules", "Would no longer be refused", COLOUR_GREEN},
    [EFFECT_CHANGED] = {"changed", "fields", "Would change", COLOUR_YELLOW},
};

struct tally {
    size_t owners;
    size_t pods;
};

/* Owners that fare alike. */
struct group {
    struct tally tally;
    size_t number;
    struct list first_items;
};

static void tally_add(struct tally *tally, struct tally more)
{
    tally->owners += more.owners;
    tally->pods += more.pods;
}

static const char *describe_tally(struct tally tally)
{
    return text_format("%zu workload%s with %zu pod%s", tally.owners, tally.owners == 1 ? "" : "s",
                       tally.pods, tally.pods == 1 ? "" : "s");
}

static void group_add(struct group *group, const struct diff_item *item)
{
    tally_add(&group->tally, (struct tally){1, item->pods});
    if (group->first_items.count < GROUP_OWNERS_MAX)
        list_add(&group->first_items, item);
}

static int by_size(const void *first, const void *second)
{
    const struct group *a = *(const struct group *const *)first;
    const struct group *b = *(const struct group *const *)second;
    if (a->tally.pods != b->tally.pods)
        return a->tally.pods < b->tally.pods ? 1 : -1;
    return a->number < b->number ? -1 : 1;
}

/* Refusals are alike if their rules are, and changes if their values are. */
static struct list groups_of(const struct list *items, enum effect effect)
{
    struct map groups = {0};
    LIST_EACH (const struct diff_item, item, items) {
        const struct outcome *outcome = item->outcome;
        if (outcome->effect != effect)
            continue;
        const struct list *likeness = effect == EFFECT_CHANGED ? &outcome->lines : &outcome->names;
        struct arena_mark mark = arena_mark();
        const char *key = text_join(likeness, "\n");
        struct group *group = map_get(&groups, key);
        if (group) {
            arena_rewind(mark);
        } else {
            group = ARENA_NEW(struct group);
            group->number = groups.values.count;
            map_put(&groups, key, group);
        }
        group_add(group, item);
    }
    if (groups.values.count)
        qsort((void *)groups.values.items, groups.values.count, sizeof(void *), by_size);
    return groups.values;
}

static void print_owners(const struct group *group, enum effect effect)
{
    LIST_EACH (const struct diff_item, item, &group->first_items) {
        const char *line = owner_describe(item->owner, item->pods);
        const struct list *reasons = &item->outcome->lines;
        if (effect != EFFECT_CHANGED && reasons->count) {
            const char *first = list_at(reasons, 0);
            line = text_format(
                "%s%s%s", line, strchr(first, ':'),
                reasons->count > 1 ? text_format(", and %zu more", reasons->count - 1) : "");
        }
        printf("    %s\n", text_escape(line, LINE_BYTES_MAX));
    }
    if (group->tally.owners > group->first_items.count)
        printf("    and %zu more\n", group->tally.owners - group->first_items.count);
}

static void print_group(const struct group *group, enum effect effect)
{
    const struct diff_item *first = list_at(&group->first_items, 0);
    if (effect == EFFECT_CHANGED) {
        const struct list *lines = &first->outcome->lines;
        LIST_EACH (const char, line, lines)
            if (line_at < GROUP_LINES_MAX)
                printf("  %s\n", text_escape(line, LINE_BYTES_MAX));
        if (lines->count > GROUP_LINES_MAX)
            printf("  and %zu more values\n", lines->count - GROUP_LINES_MAX);
    } else {
        printf("  %s\n", text_join(&first->outcome->names, ", "));
    }
    print_owners(group, effect);
}

static void print_section(const struct list *items, enum effect effect)
{
    struct list groups = groups_of(items, effect);
    struct tally all = {0}, rest = {0};
    LIST_EACH (const struct group, group, &groups)
        tally_add(&all, group->tally);
    if (groups.count == 0)
        return;
    printf("%s: %s\n",
           terminal_paint(terminal_has_colour(), sections[effect].colour, sections[effect].heading),
           describe_tally(all));
    LIST_EACH (const struct group, group, &groups)
        if (group_at < GROUPS_MAX)
            print_group(group, effect);
        else
            tally_add(&rest, group->tally);
    if (rest.owners)
        printf("  and %s in other ways; `-o json` lists all\n", describe_tally(rest));
    putchar('\n');
}

void diff_print_text(const struct list *items, const struct list *unlisted)
{
    size_t counts[EFFECT_NONE + 1] = {0};
    LIST_EACH (const struct diff_item, item, items)
        counts[item->outcome->effect]++;
    for (enum effect effect = EFFECT_REFUSED; effect <= EFFECT_CHANGED; effect++)
        print_section(items, effect);
    struct list names = {0};
    LIST_EACH (const struct unlisted, kind, unlisted)
        list_add(&names, kind->name);
    if (names.count)
        printf("Could not be listed, so only their pods were judged: %s\n\n",
               text_join(&names, ", "));
    printf("%zu newly refused", counts[EFFECT_REFUSED]);
    terminal_print_count(counts[EFFECT_ADMITTED], "no longer refused");
    terminal_print_count(counts[EFFECT_CHANGED], "changed");
    terminal_print_count(counts[EFFECT_STILL_REFUSED], "refused as before");
    terminal_print_count(counts[EFFECT_NONE], "unchanged");
    puts(".");
}

void diff_print_json(const struct list *items, const struct list *unlisted)
{
    for (enum effect effect = EFFECT_REFUSED; effect <= EFFECT_CHANGED; effect++) {
        struct rows rows = rows_begin(effect == EFFECT_REFUSED ? "{" : "], ", sections[effect].key);
        LIST_EACH (const struct diff_item, item, items) {
            if (item->outcome->effect != effect)
                continue;
            json_t *row = owner_to_json(item->owner, item->pods);
            json_object_set_new(row, sections[effect].names, texts_to_json(&item->outcome->names));
            rows_add(&rows, row);
        }
    }
    if (unlisted->count) {
        struct rows rows = rows_begin("], ", "notListed");
        LIST_EACH (const struct unlisted, kind, unlisted)
            rows_add(&rows, json_string(kind->name));
    }
    puts("]}");
}
