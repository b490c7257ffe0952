#include "engine/wording.h"

#include <string.h>

#include "base/text.h"

#define MORE_LENGTH 64 /* room for the warning that counts those left out */

/* `kubectl get events` shows only the first line, so that names the first offender. */
static void list_violations(struct buffer *message, const struct decision *decision,
                            const char *namespace)
{
    struct list refusing = {0};
    LIST_EACH (const struct violation, violation, &decision->violations)
        if (violation->mode == MODE_ENFORCE)
            list_add(&refusing, violation);
    const struct violation *first = list_at(&refusing, 0);
    buffer_add(message, "refused");
    if (decision->pod)
        buffer_format(message, " for service account %s", text_quote(pod_account(decision->pod)));
    buffer_format(message, " in namespace %s (%s: %s%s):", text_quote(namespace),
                  rule_names[first->rule], first->problem,
                  refusing.count > 1 ? text_format("; and %zu more", refusing.count - 1) : "");
    LIST_EACH (const struct violation, violation, &refusing)
        if (violation_at < VIOLATIONS_LISTED_MAX)
            buffer_format(message, "\n- %s: %s", rule_names[violation->rule], violation->message);
    if (refusing.count > VIOLATIONS_LISTED_MAX)
        buffer_format(message, "\n- and %zu more", refusing.count - VIOLATIONS_LISTED_MAX);
}

const char *word_help(const struct decision *decision)
{
    struct list lines = text_split(decision->help ? decision->help : "", '\n');
    return text_escape(text_join(&lines, " "), 4 * HELP_TEXT_MAX + 8);
}

const char *word_refusal(const struct decision *decision, const char *namespace)
{
    struct buffer message = {0};
    if (decision->unreadable)
        buffer_format(&message, "gpugate cannot read this request, so it is refused: %s",
                      decision->unreadable);

    else
        list_violations(&message, decision, namespace);
    if (*word_help(decision))
        buffer_format(&message, "\n%s", word_help(decision));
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

void word_limits(const struct list *lines, struct list *warnings)
{
    LIST_EACH (const char, line, lines)
        list_add(warnings,
                 text_escape(text_format("limits here: %s", line), MUTATION_WARNINGS_MAX));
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

static struct list word_violations(const struct list *violations, bool briefly, bool places)
{
    struct list texts = {0};
    LIST_EACH (const struct violation, violation, violations) {
        const char *lead = violation->mode == MODE_ENFORCE ? "its pods will be refused: "
                           : violation->is_on_trial        ? "would be refused: "
                                                           : "";
        const char *rule = rule_names[violation->rule];
        const char *text = text_format("%s%s: %s", lead, rule, violation->message);
        /* The field gives way to the remedy, but one template must be told from another. */
        const char *place = places ? text_format(" in %s", violation->template) : "";
        if (briefly)
            text = text_format("%s%s: %s%s", lead, rule, violation->problem, place);
        else if (strlen(text) > WARNING_MAX)
            text = text_format("%s%s: %s%s. %s", lead, rule, violation->problem, place,
                               violation->advice);
        list_add(&texts, text);
    }
    return texts;
}

static void add_unchecked(struct list *notices, const struct decision *decision)
{
    if (decision->unreadable)
        list_add(notices, text_format("gpugate could not check this workload's pods: %s",
                                      decision->unreadable));
}

struct list word_warnings(const struct decision *decision, enum mode strictest)
{
    struct list warnings = {0};
    struct list notices = {0};
    if (strictest == MODE_ENFORCE && decision->templates.count == 0)
        add_unchecked(&notices, decision);
    if (strictest == MODE_ENFORCE)
        LIST_EACH (const struct decision, template, &decision->templates)
            add_unchecked(&notices, template);
    LIST_EACH (const char, notice, &decision->notices)
        list_add(&notices, notice);
    add_within(&warnings, &notices, MUTATION_WARNINGS_MAX);

    size_t before = warnings.count;
    bool places = decision->templates.count > 1 || (decision->templates.count && decision->pod &&
                                                    strchr(decision->pod->kind->group, '.'));
    struct list violations = order_violations(&decision->violations, strictest);
    struct list texts = word_violations(&violations, false, places);
    if (add_within(&warnings, &texts, VIOLATION_WARNINGS_MAX) > 0) {
        warnings.count = before;
        texts = word_violations(&violations, true, places);
        add_within(&warnings, &texts, VIOLATION_WARNINGS_MAX);
    }
    return warnings;
}
