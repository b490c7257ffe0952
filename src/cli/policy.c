#include <stdio.h>
#include <string.h>

#include "cli/offline.h"
#include "codec/yaml_write.h"
#include "policy/schema.h"

static const char *origin_of(const struct node *node)
{
    return node->line ? node_place(node) : node->file;
}

/* A list or map that merging made has no line. Its entries have origins of their own. */
static bool is_merged(const struct node *node)
{
    return !node->line && (node->kind == NODE_LIST || node->kind == NODE_MAP);
}

static json_t *json_of(const struct node *node)
{
    struct error unused; /* a loaded policy holds no number that JSON cannot */
    return node_to_json(node, &unused);
}

static void print_indented(const char *lines, int indent)
{
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        printf("%*s%.*s\n", indent, "", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void print_item(const struct node *item, int indent)
{
    if (item->kind != NODE_MAP) {
        printf("%*s- %s  # %s\n", indent, "", yaml_line(json_of(item)), origin_of(item));
        return;
    }
    printf("%*s# %s\n", indent, "", origin_of(item));
    print_indented(yaml_block(json_pack("[o]", json_of(item))), indent);
}

static void print_pair(const struct pair *pair, int indent)
{
    const struct node *value = pair->value;
    if (!is_merged(value)) {
        printf("%*s%s: %s", indent, "", yaml_line(json_string(pair->key->text)),
               yaml_line(json_of(value)));
        printf(indent || value->line ? "  # %s\n" : "\n", origin_of(pair->key));
        return;
    }
    printf("%s%*s%s:\n", indent ? "" : "\n", indent, "", pair->key->text);
    LIST_EACH (const struct node, item, &value->items)
        print_item(item, indent + 2);
    LIST_EACH (const struct pair, inner, &value->pairs.values)
        print_pair(inner, indent + 2);
}

static void add_origins(json_t *origins, const struct node *node, const char *path)
{
    if (!is_merged(node)) {
        member_set_text(origins, path, origin_of(node));
        return;
    }
    LIST_EACH (const struct node, item, &node->items)
        add_origins(origins, item, text_format("%s[%zu]", path, item_at));
    LIST_EACH (const struct pair, pair, &node->pairs.values)
        add_origins(origins, pair->value,
                    text_format("%s%s%s", path, *path ? "." : "", pair->key->text));
}

static void print_schema(void)
{
    json_t *schema = json_pack("{ssss}", "$schema", "http://json-schema.org/draft-07/schema#",
                               "title", "gpugate policy, " POLICY_API_VERSION);
    json_object_update(schema, schema_to_json(&policy_schema));
    puts(json_dumps(schema, JSON_INDENT(2)));
}

static void add_kind(json_t *rows, const struct policy *policy, const struct kind *kind)
{
    if (kind_is_workload(kind) && kind_find(&policy->kinds, kind->group, kind->name) == kind)
        json_array_append_new(rows, json_pack("{ssssss*}", "apiGroup", kind->group, "kind",
                                              kind->name, "plural", kind->plural));
}

static void print_workloads(const struct policy *policy, bool as_json)
{
    json_t *rows = json_array();
    for (const struct kind *kind = kinds; kind->name; kind++)
        add_kind(rows, policy, kind);
    LIST_EACH (const struct kind, kind, &policy->kinds)
        add_kind(rows, policy, kind);
    if (as_json) {
        puts(json_to_line(rows));
        return;
    }
    printf("%-26s  %-26s  %s\n", "GROUP", "KIND", "PLURAL");
    JSON_EACH (row, rows)
        printf("%-26s  %-26s  %s\n",
               *member_text(row, "apiGroup") ? member_text(row, "apiGroup") : "(core)",
               member_text(row, "kind"),
               member(row, "plural") ? member_text(row, "plural") : "(from the policy)");
}

static enum status run(const struct arguments *arguments)
{
    if (flag_given(arguments, "schema")) {
        print_schema();
        return STATUS_FINE;
    }
    struct error error;
    struct offline offline;
    if (!offline_open(&offline, arguments, (struct list){0}, &error))
        return command_fail(&error);
    offline_announce(&offline);
    const struct policy *policy = offline.written;
    bool as_json = text_is(flag_text(arguments, "output", "yaml"), "json");
    if (flag_given(arguments, "workloads")) {
        print_workloads(policy, as_json);
        return STATUS_FINE;
    }
    if (as_json) {
        json_t *origins = json_object();
        add_origins(origins, policy->merged, "");
        puts(json_to_line(json_pack("{sssoso}", "digest", policy->digest, "policy",
                                    json_of(policy->merged), "origins", origins)));
        return STATUS_FINE;
    }
    printf("# digest: %s\n", policy->digest);
    LIST_EACH (const struct pair, pair, &policy->merged->pairs.values)
        print_pair(pair, 0);
    return STATUS_FINE;
}

const struct command command_policy = {
    .name = "policy",
    .usage = "[--policy P]... [-o FORMAT]",
    .summary = "Print the merged policy, each entry's origin, and its digest",
    .details =
        "The YAML is itself a policy with the same digest. The server reports its digest in\n"
        "its log and in the metric gpugate_policy_info.\n",
    .flags =
        (const struct flag[]){
            FLAGS_OFFLINE_POLICY,
            {"output", 'o', "FORMAT", "The format (default: yaml)", CHOICES("yaml", "json")},
            {"schema", 0, NULL, "Print the JSON Schema of policies instead, for an editor"},
            {"workloads", 0, NULL, "Print the kinds whose pods are previewed instead"},
            {0},
        },
    .run = run,
};
