/* Two columns: what holds, and where it was written. */
#include "cli/report/describe.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/terminal.h"
#include "codec/yaml_write.h"
#include "engine/rules/rule.h"
#include "k8s/selector.h"

#define LEFT_WIDTH 64
#define SCREEN_ITEMS_MAX 8
#define SOURCE_MAX 400 /* bytes */

static size_t count_shown(size_t count)
{
    return isatty(STDOUT_FILENO) && count > SCREEN_ITEMS_MAX ? SCREEN_ITEMS_MAX - 1 : count;
}

static const char *spell(const json_t *value)
{
    struct list parts = {0};
    size_t count = json_array_size(value), shown = count_shown(count);
    for (size_t i = 0; i < shown; i++)
        list_add(&parts, spell(json_array_get(value, i)));
    if (shown < count)
        list_add(&parts, text_format("and %zu more", count - shown));
    if (count)
        return text_join(&parts, ", ");
    if (member(value, "path"))
        return text_format("%s%s", spell(member(value, "path")),
                           member_true(value, "readOnly") ? " (read-only)" : "");
    if (json_is_string(value))
        return text_escape(json_string_value(value), 4 * HELP_TEXT_MAX);
    return !value || json_is_null(value) ? "none" : yaml_line(value);
}

static const char *source_of(const json_t *entry)
{
    return terminal_paint(terminal_has_colour(), COLOUR_DIM,
                          text_escape(member_text(entry, "source"), SOURCE_MAX));
}

/* Breaks the text at spaces. A word that is too long stays whole. */
static void print_row(const char *text, const json_t *entry)
{
    if (member(entry, "expires"))
        text = text_format("%s, through %s", text, member_text(entry, "expires"));
    for (int indent = 2; *text; indent = 6) {
        size_t room = (size_t)(LEFT_WIDTH - indent), length = strcspn(text, " ");
        while (text[length] && length + 1 + strcspn(text + length + 1, " ") <= room)
            length += 1 + strcspn(text + length + 1, " ");
        if (indent == 2)
            printf("  %-*.*s  %s\n", (int)room, (int)length, text, source_of(entry));
        else
            printf("%*s%.*s\n", indent, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

/* What a label that comes from the namespace's own is here. */
static const char *resolve(const json_t *document, const json_t *required)
{
    const char *key = member_text(required, "fromNamespaceLabel");
    const json_t *labels = member(document, "labels");
    const char *value = namespace_label(member_text(document, "namespace"), labels, key);
    return !*key    ? ""
           : value  ? text_format(", here %s", text_quote(value))
           : labels ? ", which this namespace lacks"
                    : "";
}

static void print_settings(const json_t *document)
{
    if (json_object_size(member(document, "settings")))
        puts("\nSettings");
    MEMBER_EACH (name, setting, member(document, "settings")) {
        bool is_idle = member(setting, "value") && !member_true(setting, "enforced");
        const char *note = is_idle && !member(document, "trial") ? " (not enforced)" : "";
        MEMBER_EACH (key, entry, member(setting, "keys"))
            print_row(text_format("%s %s: %s%s%s", name, key, spell(member(entry, "value")),
                                  resolve(document, member(entry, "value")), note),
                      entry);
        if (!member(setting, "keys"))
            print_row(text_format("%s: %s%s", name, spell(member(setting, "value")), note),
                      setting);
    }
}

/* By the name of a group, if it holds most of that group. */
static const char *name_rules(rule_set set)
{
    struct list names = {0};
    static const char *const groups[] = {"restricted", "baseline"};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        rule_set group = rule_set_named(groups[i]);
        struct list missing = rule_set_names(group & ~set);
        if (missing.count * 4 > rule_set_names(group).count)
            continue;
        list_add(&names, missing.count
                             ? text_format("%s (but not %s)", groups[i], text_join(&missing, ", "))
                             : groups[i]);
        set &= ~group;
    }
    struct list others = rule_set_names(set);
    LIST_EACH (const char, name, &others)
        list_add(&names, name);
    return text_join(&names, ", ");
}

/* Those that nobody turned on, and those that have no setting to go by. */
static rule_set idle_rules(const json_t *document)
{
    rule_set idle = 0;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        const json_t *entry = member(member(document, "rules"), rule_names[rule]);
        bool is_built_in = text_is(member_text(entry, "source"), "built in");
        if (is_built_in && (rules[rule]->needs_setting || rule == RULE_GPU_LIMIT ||
                            rule_default_mode(rule) == MODE_IGNORE))
            idle |= RULE_BIT(rule);
    }
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (member(member(member(document, "settings"), setting_keys[id]), "value"))
            idle &= ~RULE_BIT(setting_rules[id]);
    return idle;
}

static void print_rules(const json_t *document)
{
    const json_t *all = member(document, "rules");
    rule_set done = idle_rules(document);
    puts("\nRules");
    for (enum rule_id first = 0; first < RULE_COUNT; first++) {
        const json_t *entry = member(all, rule_names[first]);
        rule_set alike = 0;
        for (enum rule_id rule = first; rule < RULE_COUNT; rule++)
            alike |= json_equal(entry, member(all, rule_names[rule])) ? RULE_BIT(rule) & ~done : 0;
        done |= alike;
        if (alike)
            print_row(text_format("%s: %s", name_rules(alike),
                                  member(entry, "onTrial") ? "warn, for enforce"
                                                           : member_text(entry, "mode")),
                      entry);
    }
}

/* "key: value" for each of the map's members but those that are shown in another way. */
static void add_members(struct list *parts, const json_t *map)
{
    static const char *const shown[] = {"name",  "namespaces",      "source", "expires", "disabled",
                                        "allow", "serviceAccounts", "pods",   NULL};
    MEMBER_EACH (key, value, map)
        if (!text_among(key, shown))
            list_add(parts, text_format("%s: %s", key, spell(value)));
}

static const char *word_pod_entry(const json_t *entry)
{
    struct list parts = {0};
    list_add(&parts, text_format("%s: pods labelled %s", member_text(entry, "name"),
                                 selector_describe(member(entry, "pods"))));
    add_members(&parts, entry);
    return text_join(&parts, "; ");
}

static const char *word_profile(const json_t *profile)
{
    const json_t *match = member(profile, "match");
    const char *containers = member_text(match, "containers");
    struct list added = {0}, conditions = {0};
    MEMBER_EACH (key, value, member(profile, "add"))
        if (!json_is_false(value))
            list_add(&added, json_is_string(value) ? text_format("%s %s", key, spell(value)) : key);
    MEMBER_EACH (key, value, match)
        if (text_is(key, match_keys[MATCH_UNLESS_NODE_LABELS]))
            list_add(&conditions, "none of its unlessNodeLabels");
        else if (!text_is(key, "namespaces") && !text_is(key, "containers"))
            list_add(&conditions, text_format("%s %s", key, spell(value)));
    return text_format("%s: adds %s to %s%s%s", member_text(profile, "name"),
                       added.count ? text_join(&added, ", ") : "nothing",
                       text_is(containers, "claiming")                            ? "claiming pods"
                       : text_is(containers, "all") || member(match, "resources") ? "pods"
                                                                                  : "GPU pods",
                       conditions.count ? " with " : "", text_join(&conditions, " and "));
}

static const char *word_grant(const json_t *grant)
{
    struct list parts = {0};
    list_add(&parts,
             text_format("%s: account %s may use %s", member_text(grant, "name"),
                         spell(member(grant, "serviceAccounts")), spell(member(grant, "allow"))));
    add_members(&parts, grant);
    return text_join(&parts, "; ");
}

static const char *word_requester(const json_t *requester)
{
    const char *noun = member(requester, "user") ? "user" : "group";
    return text_format("%s %s", noun, spell(member(requester, noun)));
}

static void print_entries(const char *heading, const json_t *entries,
                          const char *(*word)(const json_t *entry))
{
    size_t count = json_array_size(entries), shown = count_shown(count);
    if (count)
        printf("\n%s\n", heading);
    for (size_t i = 0; i < shown; i++)
        print_row(word(json_array_get(entries, i)), json_array_get(entries, i));
    if (shown < count)
        printf("  and %zu more, which a pipe or -o json gets\n", count - shown);
}

void describe_print_text(const json_t *document)
{
    printf("Namespace %s\n", member_text(document, "namespace"));
    if (member(document, "exempt")) {
        print_row("exempt: its pods are neither changed nor judged", member(document, "exempt"));
        return;
    }
    if (member(document, "trial"))
        print_row("on trial: nothing below refuses, hides or limits", member(document, "trial"));
    print_settings(document);
    print_entries("For some pods", member(document, "podEntries"), word_pod_entry);
    print_rules(document);
    print_entries("Profiles", member(document, "profiles"), word_profile);
    print_entries("Grants", member(document, "grants"), word_grant);
    print_entries("Exempt when they create a pod", member(document, "exemptRequesters"),
                  word_requester);
}
