/* The counts come first in the XML, so the cases wait in a temporary file. */
#include <errno.h>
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

static bool begin(struct report *report, struct error *error)
{
    report->cases = tmpfile();
    return report->cases || error_set(error, "cannot make a temporary file: %s", strerror(errno));
}

static void write_failure(FILE *cases, const struct list *violations)
{
    struct map rules = {0};
    struct buffer lines = {0};
    LIST_EACH (const struct violation, violation, violations) {
        if (violation->mode != MODE_ENFORCE)
            continue;
        set_add(&rules, rule_names[violation->rule]);
        buffer_format(&lines, "%s: %s\n", rule_names[violation->rule], xml(violation->message));
    }
    fprintf(cases, "      <failure message=\"refused: %s\">%s</failure>\n",
            text_join(&rules.values, ", "), buffer_text(&lines));
}

static void add_result(struct report *report, const struct result *result)
{
    const struct decision *decision = &result->decision;
    if (!result->judged || decision->unreadable)
        return;
    fprintf(report->cases, "    <testcase classname=\"%s\" name=\"%s\" file=\"%s\" line=\"%zu\">\n",
            xml(result->namespace), xml(result_title(result)), xml(result->manifest->file),
            result->manifest->line);
    if (!decision->allowed)
        write_failure(report->cases, &decision->judgement.violations);
    struct list warnings = {0};
    LIST_EACH (const char, warning, &decision->warnings)
        list_add(&warnings, xml(warning));
    if (warnings.count)
        fprintf(report->cases, "      <system-out>%s</system-out>\n", text_join(&warnings, "\n"));
    fputs("    </testcase>\n", report->cases);
}

static void add_error(struct report *report, const struct error *error)
{
    fprintf(report->cases,
            "    <testcase classname=\"input\" name=\"error %zu\">\n"
            "      <error message=\"%s\"/>\n    </testcase>\n",
            report->errors, xml(error->text));
}

static bool end(struct report *report, struct error *error)
{
    const char *counts =
        text_format("name=\"gpugate check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
                    report->judged + report->errors, report->refused, report->errors);
    printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n",
           counts, counts);
    bool whole = fseek(report->cases, 0, SEEK_SET) == 0;
    char block[8 * KIB];
    for (size_t count; (count = fread(block, 1, sizeof block, report->cases)) > 0;)
        fwrite(block, 1, count, stdout);
    whole = whole && !ferror(report->cases);
    fclose(report->cases);
    puts("  </testsuite>\n</testsuites>");
    return whole || error_set(error, "cannot write to a temporary file");
}

const struct format format_junit = {"junit", begin, add_result, add_error, end};
