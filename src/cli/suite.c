#include "cli/suite.h"

#include <string.h>

#include "codec/yaml_write.h"
#include "policy/pod_values.h"
#include "policy/schema.h"

#define SHOWN_MAX 400

static bool check_test(const struct node *test, struct error *error)
{
    return !node_get(test, "file") != !node_get(test, "manifest") ||
           node_error(test, error, "a test needs either file or manifest");
}

static bool check_not_empty(const struct node *node, struct error *error)
{
    return node->items.count + node->pairs.values.count > 0 ||
           node_error(node, error, "this is empty, so nothing would be tested");
}

static bool check_contains(const struct node *node, struct error *error)
{
    if (node->kind != NODE_MAP)
        return node_error(node, error, "contains must be a map, as the object is");
    return check_not_empty(node, error) && node_to_json(node, error);
}

/* clang-format off */
static const struct schema anything = {SCHEMA_ANY};
static const struct schema names = {SCHEMA_LIST, .item = &schema_name};
static const struct schema rule = {
    SCHEMA_TEXT, .choices = (const char *const[]){RULE_TABLE(RULE_NAME) NULL}, .what = "rule"};

static const struct schema expectation = {SCHEMA_RECORD, .check = check_not_empty, .fields = SCHEMA_FIELDS{
    {"allowed", &schema_bool, "The verdict."},
    {"changed", &schema_bool, "Whether it is mutated."},
    {"profiles", &names, "Exactly the profiles that apply."},
    {"skipped", &names, "Exactly the profiles that are skipped."},
    {"violations", SCHEMA_LIST_OF(&rule), "Exactly the rules with a violation that stands."},
    {"grants", &names, "Exactly the grants that are used."},
    {"warnings", &names, "Text that some warning holds; [] for no warning."},
    {"contains", &(const struct schema){SCHEMA_ANY, .check = check_contains},
     "A part of the mutated object."},
    {0}}};

static const struct schema test = {SCHEMA_RECORD, .check = check_test, .fields = SCHEMA_FIELDS{
    {"name", &schema_name, "What the test shows.", SCHEMA_REQUIRED},
    {"file", &schema_name, "A file or folder of manifests, relative to the suite."},
    {"manifest", &anything, "An object, written in place."},
    {"object", &schema_name, "Test only the object of this name."},
    {"template", &schema_name, "Test only the template at this path."},
    {"namespace", &schema_namespace, "For objects that name none."},
    {"namespaceLabels", &schema_labels, "For namespaces that the input does not hold."},
    {"as", &schema_name, "The user who submits them."},
    {"groups", &names, "That user's groups."},
    {"date", &schema_day, "The day on which they are submitted. Default: today."},
    {"expect", &expectation, "What must hold for each pod and workload.", SCHEMA_REQUIRED},
    {0}}};

const struct schema suite_schema = {SCHEMA_RECORD, .fields = SCHEMA_FIELDS{
    {"apiVersion", SCHEMA_ONE_OF(POLICY_API_VERSION), "May be left out."},
    {"kind", SCHEMA_ONE_OF("Suite"), "May be left out."},
    {"policies", &(const struct schema){SCHEMA_LIST, .item = &anything, .check = check_not_empty},
     "Presets, files relative to the suite, and policies written in place.", SCHEMA_REQUIRED},
    {"tests", &(const struct schema){SCHEMA_LIST, .item = &test, .check = check_not_empty},
     "The tests.", SCHEMA_REQUIRED},
    {0}}};
/* clang-format on */

struct comparison {
    const struct node *expect;
    struct list *failures;
};

static void differ(const struct comparison *comparison, const char *what, const char *expected,
                   const char *got)
{
    list_add(comparison->failures,
             text_format("%s: expected %s, got %s", what, text_escape(expected, SHOWN_MAX),
                         text_escape(got, SHOWN_MAX)));
}

static void compare_bool(const struct comparison *comparison, const char *key, bool got)
{
    if (node_get(comparison->expect, key) && node_true(comparison->expect, key) != got)
        differ(comparison, key, got ? "false" : "true", got ? "true" : "false");
}

static const char *as_set(const struct list *texts)
{
    struct map set = {0};
    LIST_EACH (const char, text, texts)
        set_add(&set, text);
    struct list sorted = map_sorted_keys(&set);
    return text_format("[%s]", text_join(&sorted, ", "));
}

static void compare_names(const struct comparison *comparison, const char *key,
                          const struct list *got)
{
    struct list expected = node_texts(comparison->expect, key);
    if (node_get(comparison->expect, key) && !text_is(as_set(&expected), as_set(got)))
        differ(comparison, key, as_set(&expected), as_set(got));
}

static void compare_warnings(const struct comparison *comparison, const struct list *warnings)
{
    const struct list *expected = node_items(comparison->expect, "warnings");
    if (expected->count == 0)
        compare_names(comparison, "warnings", warnings);
    LIST_EACH (const struct node, part, expected)
        if (!strstr(text_join(warnings, "\n"), part->text))
            differ(comparison, "warnings", text_format("one that holds %s", text_quote(part->text)),
                   as_set(warnings));
}

static bool contains(const json_t *whole, json_t *part);

static bool any_contains(const json_t *list, json_t *part)
{
    JSON_EACH (item, list)
        if (contains(item, part))
            return true;
    return false;
}

/* null stands for an absent field, and [] for an absent or empty list. */
static bool contains(const json_t *whole, json_t *part)
{
    if (json_is_null(part) || (json_is_array(part) && json_array_size(part) == 0))
        return !whole || (json_is_array(part) && json_equal(whole, part));
    JSON_EACH (item, part)
        if (!any_contains(whole, item))
            return false;
    MEMBER_EACH (key, value, part)
        if (!contains(member(whole, key), value))
            return false;
    if (json_is_object(part))
        return json_is_object(whole) || (!whole && json_object_size(part) > 0);
    return json_is_array(part) || json_equal(whole, part);
}

static const json_t *find_namesake(const json_t *list, const json_t *item)
{
    JSON_EACH (candidate, list)
        if (member(item, "name") && json_equal(member(candidate, "name"), member(item, "name")))
            return candidate;
    return NULL;
}

/* Goes down to the deepest field that differs, through list entries of the same name too. */
static void compare_part(const struct comparison *comparison, const char *path, const json_t *whole,
                         json_t *part)
{
    if (contains(whole, part))
        return;
    const char *got = whole ? yaml_line(whole) : "nothing";
    if (json_object_size(part) > 0 && (!whole || json_is_object(whole))) {
        MEMBER_EACH (key, value, part)
            compare_part(comparison,
                         text_format("%s%s%s", path, *path ? "." : "", text_escape(key, SHOWN_MAX)),
                         member(whole, key), value);
    } else if (json_array_size(part) == 0) {
        differ(comparison, path, json_is_null(part) ? "nothing" : yaml_line(part), got);
    }
    JSON_EACH (item, part) {
        const json_t *namesake = find_namesake(whole, item);
        if (any_contains(whole, item))
            continue;
        if (namesake)
            compare_part(comparison, text_format("%s[%s]", path, yaml_line(member(item, "name"))),
                         namesake, item);
        else
            differ(comparison, path, text_format("an entry %s", yaml_line(item)), got);
    }
}

void suite_compare(const struct node *expect, const struct result *result, struct list *failures)
{
    const struct decision *decision = &result->decision;
    struct comparison comparison = {expect, failures};
    struct list rules = {0};
    LIST_EACH (const struct violation, violation, &decision->violations)
        list_add(&rules, rule_names[violation->rule]);

    compare_bool(&comparison, "allowed", decision->allowed);
    compare_bool(&comparison, "changed", decision->patch.changes.count > 0);
    compare_names(&comparison, "profiles", &decision->profiles);
    compare_names(&comparison, "skipped", &decision->skipped);
    compare_names(&comparison, "violations", &rules);
    compare_names(&comparison, "grants", &decision->grants.values);
    compare_warnings(&comparison, &decision->warnings);
    struct error checked_on_load;
    if (node_get(expect, "contains"))
        compare_part(&comparison, "", result->object,
                     node_to_json(node_get(expect, "contains"), &checked_on_load));
}
