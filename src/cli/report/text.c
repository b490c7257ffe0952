#include "cli/report/report.h"

#define LINE_MAX_BYTES 4096

static const char *verdict(const struct report *report, const struct decision *decision)
{
    if (!decision->allowed)
        return terminal_paint(report->has_colour, COLOUR_RED, "refused");
    if (decision->exempt)
        return terminal_paint(report->has_colour, COLOUR_DIM, "exempt ");
    return terminal_paint(report->has_colour,
                          decision->warnings.count ? COLOUR_YELLOW : COLOUR_GREEN, "allowed");
}

static void print_line(const struct report *report, enum colour colour, const char *label,
                       const char *text)
{
    printf("  %s %s\n", terminal_paint(report->has_colour, colour, label),
           text_escape(text, LINE_MAX_BYTES));
}

static void add_result(struct report *report, const struct result *result)
{
    const struct decision *decision = &result->decision;
    if (!result->judged || decision->unreadable)
        return;
    summary_add(report, result);
    if (report->quiet &&
        ((decision->allowed && decision->warnings.count == 0) || replicas_repeat(report, result)))
        return;

    const char *place =
        text_format("(%s)", text_escape(manifest_place(result->manifest), LINE_MAX_BYTES));
    progress_make_way(report->progress);
    printf("%s  %s  %s\n", verdict(report, decision), result_title(result),
           terminal_paint(report->has_colour, COLOUR_DIM, place));
    if (decision->exempt)
        print_line(report, COLOUR_DIM, "exempt:", decision->exempt);
    if (!report->quiet)
        patch_print(&decision->patch, report->has_colour);
    LIST_EACH (const char, warning, &decision->notices)
        print_line(report, COLOUR_YELLOW, "warning:", warning);
    LIST_EACH (const struct violation, violation, &decision->violations)
        print_line(
            report, violation->mode == MODE_ENFORCE ? COLOUR_RED : COLOUR_YELLOW,
            text_format("%s (%s):", rule_names[violation->rule], mode_names[violation->mode]),
            violation->message);
    if (decision->help)
        print_line(report, COLOUR_DIM, "help:", decision->help);
    LIST_EACH (const char, name, &decision->grants.values)
        print_line(report, COLOUR_DIM, "granted by:", name);
    LIST_EACH (const char, note, &result->decision.explanation)
        print_line(report, COLOUR_DIM, "why:", note);
}

static void end(struct report *report)
{
    replicas_print(report);
    summary_print(report);
    struct list unknown = unknown_kinds_describe(&report->unknown);
    LIST_EACH (const char, line, &unknown)
        printf("%s%s\n", line_at ? "" : "\n", line);
    printf("\n%zu checked: %zu allowed, %zu refused", report->judged,
           report->judged - report->refused, report->refused);
    terminal_print_count(report->changed, "changed");
    terminal_print_count(report->warned, "with warnings");
    terminal_print_count(report->exempt, "exempt");
    terminal_print_count(report->unknown.objects, "not judged");
    terminal_print_count(report->passed_through, "of other kinds passed through");
    terminal_print_count(report->errors, "could not be read");
    puts(".");
}

const struct format format_text = {"text", .add_result = add_result, .end = end};
