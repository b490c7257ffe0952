/* The counts come first in the XML, so the cases wait in memory. */
#include <string.h>

#include "cli/report/report.h"

#define TEXT_MAX 4096

static const char *xml(const char *text)
{
    struct buffer escaped = {0};
    for (text = text_escape(text, TEXT_MAX); *text; text++) {
        if (strchr("<>&\"", *text))
            buffer_format(&escaped, "&#%d;", *text);
        else
            buffer_append(&escaped, text, 1);
    }
    return buffer_text(&escaped);
}

static void keep(struct report *report, const char *text)
{
    struct arena *own = arena_switch(report->arena);
    list_add(&report->cases, text_format("%s", text));
    arena_switch(own);
}

static void write_failure(struct buffer *text, const struct decision *decision)
{
    struct map rules = {0};
    struct buffer lines = {0};
    LIST_EACH (const struct violation, violation, &decision->violations) {
        if (violation->mode != MODE_ENFORCE)
            continue;
        set_add(&rules, rule_names[violation->rule]);
        buffer_format(&lines, "%s: %s\n", rule_names[violation->rule], xml(violation->message));
    }
    if (decision->help)
        buffer_format(&lines, "%s\n", xml(decision->help));
    buffer_format(text, "      <failure message=\"refused: %s\">%s</failure>\n",
                  text_join(&rules.values, ", "), buffer_text(&lines));
}

static void add_result(struct report *report, const struct result *result)
{
    const struct decision *decision = &result->decision;
    if (!result->judged || decision->unreadable)
        return;
    struct buffer text = {0};
    buffer_format(&text, "    <testcase classname=\"%s\" name=\"%s\" file=\"%s\" line=\"%zu\">\n",
                  xml(result->namespace), xml(result_title(result)), xml(result->manifest->file),
                  result->manifest->line);
    if (!decision->allowed)
        write_failure(&text, decision);
    struct list warnings = {0};
    LIST_EACH (const char, warning, &decision->warnings)
        list_add(&warnings, xml(warning));
    if (warnings.count)
        buffer_format(&text, "      <system-out>%s</system-out>\n", text_join(&warnings, "\n"));
    buffer_add(&text, "    </testcase>\n");
    keep(report, text.bytes);
}

static void add_error(struct report *report, const struct error *error)
{
    const char *text = text_format("    <testcase classname=\"input\" name=\"error %zu\">\n"
                                   "      <error message=\"%s\"/>\n    </testcase>\n",
                                   report->errors, xml(error->text));
    keep(report, text);
}

static void end(struct report *report)
{
    const char *counts =
        text_format("name=\"gpugate check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
                    report->judged + report->errors, report->refused, report->errors);
    printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n",
           counts, counts);
    LIST_EACH (const char, text, &report->cases)
        fputs(text, stdout);
    puts("  </testsuite>\n</testsuites>");
}

const struct format format_junit = {"junit", NULL, add_result, add_error, end};
