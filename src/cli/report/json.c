#include "cli/report/report.h"

static json_t *violations_to_json(const struct list *violations)
{
    json_t *array = json_array();
    LIST_EACH (const struct violation, violation, violations)
        json_array_append_new(array, json_pack("{ssssssss}", "rule", rule_names[violation->rule],
                                               "mode", mode_names[violation->mode], "field",
                                               violation->field, "message", violation->message));
    return array;
}

static void add_result(struct report *report, const struct result *result)
{
    const struct decision *decision = &result->decision;
    if (!result->judged)
        return;
    json_t *entry = json_object();
    member_set_text(entry, "source", result->manifest->file);
    json_object_set_new(entry, "line", json_integer((json_int_t)result->manifest->line));
    member_set_text(entry, "kind", result->kind);
    member_set_text(entry, "namespace", result->namespace);
    member_set_text(entry, "name", result->name);
    if (*result->template)
        member_set_text(entry, "template", result->template);
    json_object_set_new(entry, "allowed", json_boolean(decision->allowed));
    json_object_set_new(entry, "profiles", texts_to_json(&decision->profiles));
    json_object_set(entry, "patch", patch_to_json(&decision->patch));
    json_object_set_new(entry, "warnings", texts_to_json(&decision->warnings));
    json_object_set_new(entry, "violations", violations_to_json(&decision->violations));
    json_object_set_new(entry, "grants", texts_to_json(&decision->grants.values));
    if (decision->exempt)
        member_set_text(entry, "exempt", decision->exempt);
    if (decision->help)
        member_set_text(entry, "help", decision->help);
    if (decision->unreadable)
        member_set_text(entry, "error", decision->unreadable);
    if (result->decision.explanation.count)
        json_object_set_new(entry, "explanation", texts_to_json(&result->decision.explanation));

    progress_make_way(report->progress);
    printf("%c%s\n", report->printed++ ? ',' : ' ', json_to_line(entry));
}

static void end(struct report *report)
{
    if (report->unknown.objects)
        printf("], \"notJudged\": %s}\n", json_to_line(unknown_kinds_to_json(&report->unknown)));
    else
        puts("]}");
}

const struct format format_json = {"json", "{\"results\": [\n", add_result, .end = end};
