#include "policy/tables.h"

#include "base/text.h"

#define DEFAULT_MODE(id, file, name, mode, group) MODE_##mode,
#define GROUP(id, file, name, mode, group) GROUP_##group,
#define SETTING_RULE(id, rule, ...) RULE_##rule,
#define SETTING_KEY(id, rule, merging, key, ...) key,
#define IS_WHOLE(id, rule, merging, ...) MERGES_##merging,
#define MERGES_WHOLE true
#define MERGES_BY_KEY false
#define KEY(id, code, key, ...) key,
#define KEY_BY_RULE(id, noun, key, ...) [RULE_##id] = (key),
#define NOUN_BY_RULE(id, noun, ...) [RULE_##id] = (noun),

const char *const mode_names[] = {"ignore", "audit", "warn", "enforce", NULL};
const char *const rule_names[] = {RULE_TABLE(RULE_NAME) GROUP_NAMES, NULL};
const enum rule_group rule_groups[] = {RULE_TABLE(GROUP)};
const char *const addition_keys[] = {ADDITION_TABLE(KEY)};
const char *const match_keys[] = {MATCH_TABLE(KEY)};
const char *const setting_keys[] = {SETTING_TABLE(SETTING_KEY)};
const bool setting_is_whole[] = {SETTING_TABLE(IS_WHOLE)};
const enum rule_id setting_rules[] = {SETTING_TABLE(SETTING_RULE)};
const char *const grant_list_keys[RULE_COUNT] = {GRANT_LIST_TABLE(KEY_BY_RULE)};
const char *const grant_list_nouns[RULE_COUNT] = {GRANT_LIST_TABLE(NOUN_BY_RULE)};

enum mode mode_named(const char *name)
{
    enum mode mode = MODE_IGNORE;
    while (mode < MODE_ENFORCE && !text_is(mode_names[mode], name))
        mode++;
    return mode;
}

enum mode rule_default_mode(enum rule_id rule)
{
    static const enum mode modes[] = {RULE_TABLE(DEFAULT_MODE)};
    return modes[rule];
}

rule_set rule_set_named(const char *name)
{
    enum rule_group widest = text_is(name, "restricted") ? GROUP_RESTRICTED
                             : text_is(name, "baseline") ? GROUP_BASELINE
                                                         : GROUP_ALONE;
    rule_set rules = 0;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (text_is(name, rule_names[rule]) || text_is(name, "*") ||
            (rule_groups[rule] != GROUP_ALONE && rule_groups[rule] <= widest))
            rules |= RULE_BIT(rule);
    return rules;
}

struct list rule_set_names(rule_set rules)
{
    struct list names = {0};
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (rules & RULE_BIT(rule))
            list_add(&names, rule_names[rule]);
    return names;
}
