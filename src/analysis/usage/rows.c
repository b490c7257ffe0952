/* Adds the namespaces up into the rows of a report. */
#include "analysis/usage.h"

#include <stdlib.h>

#include "analysis/next_pod.h"
#include "analysis/usage/demand.h"
#include "analysis/usage/quota.h"
#include "analysis/usage/supply.h"
#include "base/text.h"
#include "k8s/quantity.h"
#include "k8s/selector.h"

static void add_quota(struct usage_quota *sum, const struct usage_quota *quota)
{
    sum->hard = quantity_add(sum->hard, quota->hard);
    sum->used = quantity_add(sum->used, quota->used);
}

void usage_row_add(struct usage_row *sum, const struct usage_row *row)
{
    for (int form = 0; form < FORM_COUNT; form++)
        sum->held[form] = quantity_add(sum->held[form], row->held[form]);
    sum->claimed += row->claimed;
    sum->waiting = quantity_add(sum->waiting, row->waiting);
    sum->pods += row->pods;
    sum->gpu_hours += row->gpu_hours;
    sum->is_unlimited |= row->is_unlimited;
    sum->models = sum->models ? sum->models : json_object();
    MEMBER_EACH (model, count, row->models)
        demand_count(sum->models, model, json_integer_value(count));
    LIST_EACH (const struct usage_quota, quota, &row->quotas.values) {
        struct usage_quota *total = map_get(&sum->quotas, quota->name);
        if (!total)
            map_put(&sum->quotas, quota->name, total = ARENA_NEW(struct usage_quota));
        total->name = quota->name;
        add_quota(total, quota);
    }
}

bool usage_row_quota(const struct usage_row *row, struct usage_quota *sum)
{
    struct usage_quota whole = {0}, others = {0};
    LIST_EACH (const struct usage_quota, quota, &row->quotas.values)
        add_quota(supply_form(quota->name) == FORM_WHOLE ? &whole : &others, quota);
    *sum = whole.hard || whole.used ? whole : others;
    return row->quotas.values.count > 0 && !row->is_unlimited;
}

static int larger_first(int64_t a, int64_t b)
{
    return (a < b) - (a > b);
}

static int by_holdings(const void *first, const void *second)
{
    const struct usage_row *a = *(const struct usage_row *const *)first;
    const struct usage_row *b = *(const struct usage_row *const *)second;
    int order = 0;
    for (int form = 0; form < FORM_COUNT && !order; form++)
        order = larger_first(a->held[form], b->held[form]);
    order = order ? order : larger_first(a->waiting, b->waiting);
    return order                  ? order
           : a->group && b->group ? strcmp(a->group, b->group)
                                  : !a->group - !b->group;
}

static void add_to_group(struct map *groups, const char *value, const struct usage_row *row)
{
    const char *key = value ? text_format("=%s", value) : "";
    struct usage_row *group = map_get(groups, key);
    if (!group)
        map_put(groups, key, group = ARENA_NEW(struct usage_row));
    group->group = value;
    usage_row_add(group, row);
}

bool usage_report(struct usage *usage, const char *label, struct usage_report *report,
                  struct error *error)
{
    struct map groups = {0};
    struct list names = map_sorted_keys(&usage->namespaces);
    *report = (struct usage_report){.total.models = json_object()};
    demand_settle(usage, report);
    LIST_EACH (const char, name, &names) {
        struct usage_namespace *namespace = map_get(&usage->namespaces, name);
        struct usage_row *row = &namespace->row;
        bool is_settled = quota_settle(usage, namespace);
        bool wants_gpus = row->waiting || json_object_size(row->models);
        bool is_shown = wants_gpus || row->quotas.values.count;
        if (!is_settled)
            return error_set(error, LABELS_UNKNOWN, text_quote(name));
        if (is_shown && label && !namespace->labels)
            return error_set(error,
                             "--by needs the labels of namespace %s: add its Namespace object to "
                             "the input, or give --namespace-labels",
                             text_quote(name));
        LIST_EACH (const char, note, &namespace->notes)
            list_add(&report->notes,
                     text_format("%s: %s", text_escape(name, TEXT_SHOWN_MAX), note));
        if (!is_shown)
            continue;
        row->is_unlimited = row->quotas.values.count == 0;
        usage_row_add(&report->total, row);
        if (label)
            add_to_group(&groups, namespace_label(name, namespace->labels, label), row);
        else
            list_add(&groups.values, row);
    }
    report->rows = groups.values;
    if (report->rows.count)
        qsort((void *)report->rows.items, report->rows.count, sizeof *report->rows.items,
              by_holdings);
    report->models = supply_models(usage);
    return true;
}
