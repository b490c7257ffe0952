#include "policy/tables.h"

#include "base/text.h"

#define DEFAULT_MODE(id, file, name, mode, baseline) MODE_##mode,
#define IN_BASELINE(id, file, name, mode, baseline) baseline,
#define CODE(id, code, ...) code,
#define KEY(id, code, key, ...) key,
#define KEY_BY_RULE(id, noun, key, ...) [RULE_##id] = (key),
#define NOUN_BY_RULE(id, noun, ...) [RULE_##id] = (noun),

const char *const mode_names[] = {"ignore", "audit", "warn", "enforce", NULL};
const char *const rule_names[] = {RULE_TABLE(RULE_NAME) "baseline", NULL};
const char *const addition_keys[] = {ADDITION_TABLE(KEY)};
const char *const match_keys[] = {MATCH_TABLE(KEY)};
const char *const setting_keys[] = {SETTING_TABLE(KEY)};
const bool setting_is_whole[] = {SETTING_TABLE(CODE)};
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
    static const bool in_baseline[] = {RULE_TABLE(IN_BASELINE)};
    rule_set rules = 0;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (text_is(name, rule_names[rule]) || text_is(name, "*") ||
            (in_baseline[rule] && text_is(name, "baseline")))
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
