/* Standard output is for kubectl, so what a person must know goes to standard error. */
#include "cli/report/report.h"
#include "codec/yaml_write.h"
#include "engine/wording.h"

static void add_result(struct report *report, const struct result *result)
{
    const struct decision *decision = &result->decision;
    progress_make_way(report->progress);
    if (result->object && result->is_first)
        printf("%s%s", report->printed++ ? "---\n" : "", yaml_block(result->object));
    if (decision->allowed && decision->warnings.count == 0)
        return;

    progress_clear(report->progress);
    fflush(stdout);
    LIST_EACH (const char, warning, &decision->warnings)
        fprintf(stderr, "warning: %s: %s\n", result_title(result), warning);
    LIST_EACH (const struct violation, violation, &decision->violations)
        if (violation->mode == MODE_ENFORCE)
            fprintf(stderr, "refused: %s: %s: %s\n", result_title(result),
                    rule_names[violation->rule], violation->message);
    if (decision->help)
        fprintf(stderr, "help: %s\n", word_help(decision));
}

const struct format format_yaml = {"yaml", .add_result = add_result};
