#include "engine/wording.h"

#include <string.h>

#include "base/text.h"

#define MORE_LENGTH 64 /* room for the warning that counts those left out */

const char *word_refusal(const struct decision *decision, const char *namespace)
{
    if (decision->unreadable)
        return text_format("gpugate cannot read this request, so it is refused: %s",
                           decision->unreadable);
    struct buffer message = {0};
    buffer_format(&message, "refused for service account %s in namespace %s:",
                  text_quote(pod_account(decision->pod)), text_quote(namespace));
    size_t count = 0;
    LIST_EACH (const struct violation, violation, &decision->violations)
        if (violation->mode == MODE_ENFORCE && count++ < VIOLATIONS_LISTED_MAX)
            buffer_format(&message, "\n- %s: %s", rule_names[violation->rule], violation->message);
    if (count > VIOLATIONS_LISTED_MAX)
        buffer_format(&message, "\n- and %zu more", count - VIOLATIONS_LISTED_MAX);
    return buffer_text(&message);
}

/* Adds as many of `texts` as fit in `budget`, then a count of the rest, which it returns. */
static size_t add_within(struct list *warnings, const struct list *texts, size_t budget)
{
    size_t used = MORE_LENGTH;
    LIST_EACH (const char, text, texts) {
        const char *warning = text_escape(text, WARNING_MAX);
        used += strlen(warning);
        if (used > budget) {
            size_t left = texts->count - text_at;
            list_add(warnings, text_format("and %zu more; `gpugate check` lists them all", left));
            return left;
        }
        list_add(warnings, warning);
    }
    return 0;
}

/* Those that refuse come first, and one of each rule before a second of any, in case some must be
 * left out. */
static struct list order_violations(const struct list *violations, enum mode strictest)
{
    struct list ordered = {0};
    struct list repeats = {0};
    rule_set seen = 0;
    for (enum mode mode = strictest; mode >= MODE_WARN; mode--) {
        LIST_EACH (const struct violation, violation, violations) {
            if (violation->mode != mode)
                continue;
            list_add(seen & RULE_BIT(violation->rule) ? &repeats : &ordered, violation);
            seen |= RULE_BIT(violation->rule);
        }
    }
    LIST_EACH (const struct violation, violation, &repeats)
        list_add(&ordered, violation);
    return ordered;
}

static struct list word_violations(const struct list *violations, bool briefly)
{
    struct list texts = {0};
    LIST_EACH (const struct violation, violation, violations) {
        const char *lead = violation->mode == MODE_ENFORCE ? "its pods will be refused: " : "";
        const char *rule = rule_names[violation->rule];
        const char *text = text_format("%s%s: %s", lead, rule, violation->message);
        if (briefly)
            text = text_format("%s%s: %s", lead, rule, violation->problem);
        else if (strlen(text) > WARNING_MAX) /* the field gives way to the remedy */
            text = text_format("%s%s: %s. %s", lead, rule, violation->problem, violation->advice);
        list_add(&texts, text);
    }
    return texts;
}

struct list word_warnings(const struct decision *decision, enum mode strictest)
{
    struct list warnings = {0};
    struct list notices = decision->notices;
    if (decision->unreadable && strictest == MODE_ENFORCE)
        list_add(&notices, text_format("gpugate could not check this workload's pods: %s",
                                       decision->unreadable));
    add_within(&warnings, &notices, MUTATION_WARNINGS_MAX);

    size_t before = warnings.count;
    struct list violations = order_violations(&decision->violations, strictest);
    struct list texts = word_violations(&violations, false);
    if (add_within(&warnings, &texts, VIOLATION_WARNINGS_MAX) > 0) {
        warnings.count = before;
        texts = word_violations(&violations, true);
        add_within(&warnings, &texts, VIOLATION_WARNINGS_MAX);
    }
    return warnings;
}
