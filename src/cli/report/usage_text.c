#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/report/usage.h"
#include "cli/terminal.h"

#define SCREEN_ROWS_MAX 20
#define MODELS_SHOWN 2
#define NAME_SIZE 96
#define BAR_CELLS 10
#define NEARLY_FULL 0.8

enum column { GROUP, GPUS, SLICES, SHARES, WAITING, PODS, HOURS, QUOTA, COLUMN_COUNT };

struct line {
    const char *cells[COLUMN_COUNT];
    const char *bar; /* or NULL */
    const char *end;
};

struct held_model {
    const char *name;
    json_int_t count;
};

static int most_first(const void *first, const void *second)
{
    const struct held_model *a = first, *b = second;
    return a->count == b->count ? strcmp(a->name, b->name) : a->count < b->count ? 1 : -1;
}

const char *usage_describe_models(const struct usage_row *row, size_t most)
{
    size_t count = 0;
    struct held_model *models = arena_alloc((json_object_size(row->models) + 1) * sizeof *models);
    MEMBER_EACH (name, held, row->models)
        models[count++] = (struct held_model){name, json_integer_value(held)};
    qsort(models, count, sizeof *models, most_first);
    struct list texts = {0};
    for (size_t i = 0; i < count && i < most; i++)
        list_add(&texts,
                 text_format("%s (%lld)", text_escape(models[i].name, NAME_SIZE), models[i].count));
    if (count > most)
        list_add(&texts, text_format("%zu more", count - most));
    return text_join(&texts, ", ");
}

struct list usage_remarks(const struct usage_answer *answer)
{
    struct list remarks = {0};
    LIST_EACH (const struct usage_gap, gap, &answer->gaps)
        list_add(&remarks, text_format("No %s was read, so %s.", gap->kind, gap->effect));
    LIST_EACH (const char, note, &answer->report.notes)
        list_add(&remarks, text_format("In the namespace %s.", note));
    return remarks;
}

static const char *number(int64_t count)
{
    return text_format("%" PRId64, count);
}

/* Only a full quota fills the bar, and any use shows in it. */
static const char *bar_of(const struct usage_quota *quota)
{
    double part =
        quota->used >= quota->hard ? quota->used > 0 : (double)quota->used / (double)quota->hard;
    int filled = (int)(part * BAR_CELLS);
    filled += filled == 0 && quota->used > 0;
    enum colour colour = part >= 1             ? COLOUR_RED
                         : part >= NEARLY_FULL ? COLOUR_YELLOW
                                               : COLOUR_GREEN;
    return text_format(
        "[%s%.*s]",
        terminal_paint(terminal_has_colour(), colour, text_format("%.*s", filled, "##########")),
        BAR_CELLS - filled, "..........");
}

static struct line *line_of(const char *name, const struct usage_row *row)
{
    struct usage_quota quota;
    bool has_quota = usage_row_quota(row, &quota);
    struct line *line = ARENA_NEW(struct line);
    *line = (struct line){
        {text_escape(name, NAME_SIZE), number(row->held[FORM_WHOLE]), number(row->held[FORM_SLICE]),
         number(row->held[FORM_SHARE]), number(row->waiting), number(row->pods),
         text_format("%.0f", row->gpu_hours),
         has_quota ? text_format("%" PRId64 "/%" PRId64, quota.used, quota.hard) : "-"},
        has_quota ? bar_of(&quota) : NULL,
        usage_describe_models(row, MODELS_SHOWN)};
    return line;
}

/* A column without a heading is left out. */
static void print_lines(const struct list *lines, bool has_bars)
{
    const struct line *heading = list_at(lines, 0);
    int widths[COLUMN_COUNT] = {0};
    LIST_EACH (const struct line, line, lines)
        for (int i = 0; i < COLUMN_COUNT; i++)
            if (heading->cells[i] && (int)strlen(line->cells[i]) > widths[i])
                widths[i] = (int)strlen(line->cells[i]);
    LIST_EACH (const struct line, line, lines) {
        printf("%-*s", widths[GROUP], line->cells[GROUP]);
        for (int i = GROUP + 1; i < COLUMN_COUNT; i++)
            if (heading->cells[i])
                printf("  %*s", widths[i], line->cells[i]);
        if (has_bars && (line->bar || *line->end))
            printf(" %-*s", BAR_CELLS + 2, line->bar ? line->bar : "");
        printf("%s%s\n", *line->end ? "  " : "", line->end);
    }
}

static void print_holders(const struct usage_answer *answer)
{
    const struct usage_report *report = &answer->report;
    const struct usage_row *total = &report->total;
    bool is_screen = isatty(STDOUT_FILENO), has_quotas = total->quotas.values.count > 0;
    struct line heading = {{answer->label ? answer->label : "NAMESPACE", "GPUS",
                            total->held[FORM_SLICE] ? "MIG" : NULL,
                            total->held[FORM_SHARE] ? "SHARES" : NULL, "WAITING", "PODS",
                            "GPU-HOURS", has_quotas ? "QUOTA" : NULL},
                           .end = "MODELS"};
    size_t listed = is_screen && report->rows.count > SCREEN_ROWS_MAX ? SCREEN_ROWS_MAX - 1
                                                                      : report->rows.count;
    struct usage_row others = {0};
    struct list lines = {0};
    list_add(&lines, &heading);
    LIST_EACH (const struct usage_row, row, &report->rows) {
        if (row_at < listed)
            list_add(&lines, line_of(row->group ? row->group : "(none)", row));
        else
            usage_row_add(&others, row);
    }
    if (listed < report->rows.count)
        list_add(&lines,
                 line_of(text_format("(%zu others)", report->rows.count - listed), &others));
    struct line *last = line_of("(total)", total);
    last->end = "";
    list_add(&lines, last);
    print_lines(&lines, is_screen && has_quotas);
}

static void print_models(const struct list *models)
{
    struct list lines = {0};
    struct line heading = {{"MODEL", "TOTAL", "HELD", "FREE"}, .end = ""};
    list_add(&lines, &heading);
    LIST_EACH (const struct usage_model, model, models) {
        int64_t closed = model->total - model->held - model->free;
        struct line *line = ARENA_NEW(struct line);
        *line = (struct line){
            {text_escape(model->name, NAME_SIZE), number(model->total), number(model->held),
             number(model->free)},
            .end = closed > 0 ? text_format("and %s on nodes that are cordoned or not ready",
                                            number(closed))
                              : ""};
        list_add(&lines, line);
    }
    putchar('\n');
    print_lines(&lines, false);
}

void usage_print_text(const struct usage_answer *answer)
{
    if (answer->report.rows.count)
        print_holders(answer);
    else
        puts("No pod holds a GPU, or waits for one.");
    if (answer->report.models.count)
        print_models(&answer->report.models);
    struct list remarks = usage_remarks(answer);
    LIST_EACH (const char, remark, &remarks)
        printf("%s%s\n", remark_at ? "" : "\n", remark);
}
