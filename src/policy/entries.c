#include "policy/entries.h"

#include <stdlib.h>

#include "base/text.h"
#include "policy/pod_values.h"

#define PORT_MAX 65535

static bool check_expression(const struct node *node, struct error *error)
{
    const char *comparison = node_text(node, "operator");
    bool takes_values = text_is(comparison, "In") || text_is(comparison, "NotIn");
    return takes_values == (node_items(node, "values")->count > 0) ||
           node_error(node, error, "operator %s %s values", comparison,
                      takes_values ? "needs" : "takes no");
}

static bool selects(const struct node *node)
{
    return node_pairs(node, "matchLabels")->count + node_items(node, "matchExpressions")->count > 0;
}

static bool check_selector(const struct node *node, struct error *error)
{
    return selects(node) ||
           node_error(node, error,
                      "a selector needs matchLabels or matchExpressions; for every namespace, "
                      "write [\"*\"]");
}

static bool check_pod_selector(const struct node *node, struct error *error)
{
    return selects(node) ||
           node_error(node, error,
                      "pods needs matchLabels or matchExpressions; for every pod, leave it out");
}

static bool check_pool_values(const struct node *node, struct error *error)
{
    return node->items.count > 0 ||
           node_error(node, error,
                      "no node is in a pool without values; to allow no GPU, set "
                      "maxGPUsPerPod to 0");
}

int64_t duration_seconds(const char *text)
{
    int64_t seconds = 0;
    for (char *unit = NULL; *text; text = unit + 1) {
        int64_t count = strtoll(text, &unit, 10);
        seconds += count * (*unit == 'd' ? 86400 : *unit == 'h' ? 3600 : *unit == 'm' ? 60 : 1);
    }
    return seconds;
}

const char *duration_spell(int64_t seconds)
{
    bool in_hours = seconds % 3600 == 0, in_minutes = seconds % 60 == 0;
    return text_format("%lld%s",
                       (long long)seconds / (in_hours     ? 3600
                                             : in_minutes ? 60
                                                          : 1),
                       in_hours     ? "h"
                       : in_minutes ? "m"
                                    : "s");
}

/* These are the API server's bounds for activeDeadlineSeconds. */
static bool check_duration(const struct node *node, struct error *error)
{
    int64_t seconds = duration_seconds(node->text);
    return (seconds > 0 && seconds <= INT32_MAX) ||
           node_error(node, error, "%s is not from one second to 68 years", node->text);
}

static void read_ports(const char *ports, long *first, long *last)
{
    char *dash = NULL;
    *first = strtol(ports, &dash, 10);
    *last = *dash ? strtol(dash + 1, NULL, 10) : *first;
}

bool ports_hold(const char *ports, const char *port)
{
    long first = 0, last = 0;
    read_ports(ports, &first, &last);
    long number = strtol(port, NULL, 10);
    return number >= first && number <= last;
}

static bool check_ports(const struct node *node, struct error *error)
{
    long first = 0, last = 0;
    read_ports(node->text, &first, &last);
    return (first <= last && last <= PORT_MAX) ||
           node_error(node, error, "%s is not a port, or a rising range, from 1 to %d", node->text,
                      PORT_MAX);
}

/* clang-format off */
static const struct schema expression = {SCHEMA_RECORD, .check = check_expression, .fields = SCHEMA_FIELDS{
    {"key", &schema_qualified_name, "A label's key.", SCHEMA_REQUIRED},
    {"operator", SCHEMA_ONE_OF("In", "NotIn", "Exists", "DoesNotExist"), "As in Kubernetes.",
     SCHEMA_REQUIRED},
    {"values", SCHEMA_LIST_OF(&schema_label_value), "For In and NotIn."},
    {0}}};

const struct schema schema_pod_selector = {SCHEMA_RECORD, .check = check_pod_selector, .fields = SCHEMA_FIELDS{
    {"matchLabels", &schema_labels, "Labels that the pod must have."},
    {"matchExpressions", SCHEMA_LIST_OF(&expression), "All must hold."},
    {0}}};

const struct schema schema_selector = {SCHEMA_RECORD, .check = check_selector, .fields = SCHEMA_FIELDS{
    {"matchLabels", &schema_labels, "Labels that the namespace must have."},
    {"matchExpressions", SCHEMA_LIST_OF(&expression), "All must hold."},
    {"labelsTrusted", &schema_bool,
     "Tenants cannot set these labels. Needed where the set exempts or gives privilege."},
    {0}}};

const struct schema schema_pool = {
    SCHEMA_MAP, .key = &schema_qualified_name,
    .item = &(const struct schema){SCHEMA_LIST, .item = &schema_label_value, .check = check_pool_values}};

const struct schema schema_duration = {
    SCHEMA_TEXT, .pattern = "^([0-9]{1,10}[dhms]){1,4}$", .check = check_duration,
    .what = "a time such as 8h, 90m or 2d"};

const struct schema schema_ports = {
    SCHEMA_TEXT, .pattern = "^[1-9][0-9]{0,4}(-[1-9][0-9]{0,4})?$", .check = check_ports,
    .what = "a port such as 22, or a range such as \"29500-29599\""};
/* clang-format on */
