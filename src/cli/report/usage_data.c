/* The usage as JSON and as CSV, which have the same fields. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/report/usage.h"

#define CELL_SIZE 4096

static const char *const form_names[FORM_COUNT] = {"gpus", "migSlices", "shares"};

static json_t *row_to_json(const struct usage_row *row)
{
    struct usage_quota sum;
    bool has_quota = usage_row_quota(row, &sum);
    json_t *quotas = json_object();
    LIST_EACH (const struct usage_quota, quota, &row->quotas.values)
        json_object_set_new(
            quotas, quota->name,
            json_pack("{sIsI}", "hard", (json_int_t)quota->hard, "used", (json_int_t)quota->used));
    json_t *json = json_pack("{ss?}", "group", row->group);
    for (int form = 0; form < FORM_COUNT; form++)
        json_object_set_new(json, form_names[form], json_integer(row->held[form]));
    json_object_update(json,
                       json_pack("{sIsIsIso?so?sOso}", "claimed", (json_int_t)row->claimed,
                                 "waiting", (json_int_t)row->waiting, "pods", (json_int_t)row->pods,
                                 "quota", has_quota ? json_integer(sum.hard) : NULL, "quotaUsed",
                                 has_quota ? json_integer(sum.used) : NULL, "models", row->models,
                                 "quotas", quotas));
    return json;
}

/* jansson would give a real number seventeen digits. */
static void print_row(const struct usage_row *row)
{
    const char *line = json_to_line(row_to_json(row));
    printf("%.*s,\"gpuHours\":%.2f}", (int)strlen(line) - 1, line, row->gpu_hours);
}

void usage_print_json(const struct usage_answer *answer)
{
    const struct usage_report *report = &answer->report;
    struct arena_mark mark = arena_mark();
    fputs("{\"rows\":[", stdout);
    LIST_EACH (const struct usage_row, row, &report->rows) {
        fputs(row_at ? ",\n" : "\n", stdout);
        print_row(row);
        arena_rewind(mark);
    }
    json_t *free = json_array(), *missing = json_array();
    LIST_EACH (const struct usage_model, model, &report->models)
        json_array_append_new(
            free, json_pack("{sssssIsIsI}", "model", model->name, "unit", form_names[model->form],
                            "total", (json_int_t)model->total, "held", (json_int_t)model->held,
                            "free", (json_int_t)model->free));
    LIST_EACH (const struct usage_gap, gap, &answer->gaps)
        json_array_append_new(missing,
                              json_pack("{ssss}", "kind", gap->kind, "effect", gap->effect));
    printf("],\n\"free\":%s,\n\"missing\":%s,\n\"notes\":%s}\n", json_to_line(free),
           json_to_line(missing), json_to_line(texts_to_json(&report->notes)));
}

/* Text is always quoted, and numbers never. A spreadsheet runs what starts as a formula even so,
 * unless an apostrophe comes first. */
static void print_cell(const char *text)
{
    text = text_escape(text, CELL_SIZE);
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", stdout);
    for (; *text; text++)
        printf("%s%c", *text == '"' ? "\"" : "", *text);
    putchar('"');
}

void usage_print_csv(const struct usage_answer *answer)
{
    struct arena_mark mark = arena_mark();
    puts("group,gpus,migSlices,shares,claimed,waiting,pods,quota,quotaUsed,models,gpuHours");
    LIST_EACH (const struct usage_row, row, &answer->report.rows) {
        struct usage_quota quota;
        print_cell(row->group ? row->group : "");
        for (int form = 0; form < FORM_COUNT; form++)
            printf(",%" PRId64, row->held[form]);
        printf(",%" PRId64 ",%" PRId64 ",%" PRId64 ",%s,", row->claimed, row->waiting, row->pods,
               usage_row_quota(row, &quota)
                   ? text_format("%" PRId64 ",%" PRId64, quota.hard, quota.used)
                   : ",");
        print_cell(usage_describe_models(row, SIZE_MAX));
        printf(",%.2f\n", row->gpu_hours);
        arena_rewind(mark);
    }
    struct list remarks = usage_remarks(answer);
    LIST_EACH (const char, remark, &remarks)
        fprintf(stderr, "gpugate: note: %s\n", remark);
}
