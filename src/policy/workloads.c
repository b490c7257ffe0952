#include "policy/workloads.h"

#include "base/arena.h"
#include "policy/pod_values.h"

static const struct kind *find_built_in(const struct node *entry)
{
    return kind_find(NULL, node_text(entry, "apiGroup"), node_text(entry, "kind"));
}

static bool check_entry(const struct node *entry, struct error *error)
{
    const struct kind *kind = find_built_in(entry);
    if (kind && !kind_is_workload(kind))
        return node_error(entry, error, "a %s is no workload", kind->name);
    if (kind && node_true(entry, "clusterWide") && !(kind->traits & KIND_CLUSTER_WIDE))
        return node_error(entry, error, "a %s has a namespace, so it cannot be clusterWide",
                          kind->name);
    return node_items(entry, "templates")->count + node_items(entry, "podSpecs")->count +
               node_items(entry, "containers")->count ||
           node_error(entry, error, "a workload needs a path in templates, podSpecs or containers");
}

#define STEP "(\\*|[-A-Za-z0-9_]+)"

/* clang-format off */
static const struct schema paths = {SCHEMA_LIST, .item = &(const struct schema){
    SCHEMA_TEXT, .pattern = "^" STEP "(\\." STEP ")*$", .max_length = 253,
    .what = "a path such as spec.workers.*.template"}};

const struct schema schema_workloads_entry = {SCHEMA_RECORD, .check = check_entry, .fields = SCHEMA_FIELDS{
    {"apiGroup", &schema_object_name, "The group, without a version.", SCHEMA_REQUIRED},
    {"kind", &(const struct schema){SCHEMA_TEXT, .pattern = "^[A-Za-z][-A-Za-z0-9]*$",
                                    .max_length = 63, .what = "a kind such as Trainer"},
     "The kind, in its own case.", SCHEMA_REQUIRED},
    {"templates", &paths, "Where it has pod templates. * is each item of a list or map."},
    {"podSpecs", &paths, "Where it has fields of a pod's spec, which its operator completes."},
    {"containers", &paths, "Where it has bare containers."},
    {"clusterWide", &schema_bool, "Its objects have no namespace."},
    {0}}};
/* clang-format on */

static const char *const *compile_paths(const struct node *entry, const char *key)
{
    const struct list *items = node_items(entry, key);
    const char **texts = arena_alloc((items->count + 1) * sizeof *texts);
    LIST_EACH (const struct node, item, items)
        texts[item_at] = item->text;
    return texts;
}

const struct kind *workloads_compile(const struct node *entry)
{
    static const struct layout no_places;
    struct layout *added = ARENA_NEW(struct layout);
    *added = (struct layout){.templates = compile_paths(entry, "templates"),
                             .below = {{compile_paths(entry, "podSpecs"), &layout_spec},
                                       {compile_paths(entry, "containers"), &layout_container}}};
    const struct kind *built_in = find_built_in(entry);
    struct kind *kind = ARENA_NEW(struct kind);
    *kind = built_in ? *built_in
                     : (struct kind){node_text(entry, "apiGroup"), node_text(entry, "kind"), NULL,
                                     &no_places,
                                     node_true(entry, "clusterWide") ? KIND_CLUSTER_WIDE : 0};
    kind->added = added;
    return kind;
}
