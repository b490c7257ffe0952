#include "analysis/lint.h"

#include "analysis/lint/grants.h"
#include "analysis/lint/profiles.h"
#include "analysis/lint/settings.h"
#include "analysis/lint/stand_ins.h"
#include "analysis/lint/tenants.h"
#include "base/arena.h"
#include "base/glob.h"

#define SPELLINGS_MAX 10 /* each is compared with every name */

static const struct node *find_exemption(const struct lint *lint, const char *key, const char *name)
{
    LIST_EACH (const struct node, entry, node_items(node_get(lint->policy->merged, "exempt"), key))
        if (glob_match(entry->text, name))
            return entry;
    return NULL;
}

static bool lint_controller(struct lint *lint, const char *key, const char *name)
{
    const struct node *entry = name ? find_exemption(lint, key, name) : NULL;
    if (entry)
        lint_report(
            lint, "controller-exempt", entry,
            text_format("%s is exempt, and the pods of every tenant's workloads are created "
                        "under that name",
                        name));
    return entry != NULL;
}

static void lint_exemptions(struct lint *lint)
{
    const struct policy *policy = lint->policy;
    lint_wildcards(lint, NULL, "exempt.namespaces holds", policy->exempt_namespaces);
    if (!policy_exempts(policy, "kube-system"))
        lint_report(
            lint, "kube-system-not-exempt", NULL,
            "kube-system is not exempt, so the cluster's own privileged pods may be refused; "
            "add it to exempt.namespaces, or lay this policy over a preset");
    bool found = lint_controller(lint, "groups", "system:authenticated") ||
                 lint_controller(lint, "groups", "system:serviceaccounts") ||
                 lint_controller(lint, "groups", "system:serviceaccounts:kube-system");
    for (const struct kind *kind = kinds; kind->name && !found; kind++)
        found = lint_controller(lint, "users", kind->controller);
}

/* Either is most often a misspelling, which leaves the original in force. */
static void lint_names(struct lint *lint)
{
    const struct policy *policy = lint->policy;
    struct list used = {0};
    LIST_EACH (const struct namespaces, set, &policy->sets.named.values)
        if (set->is_used)
            list_add(&used, set->name);
    LIST_EACH (const struct pair, set, node_pairs(policy->merged, "namespaceSets"))
        if (!((const struct namespaces *)list_at(&policy->sets.named.values, set_at))->is_used)
            lint_report(lint, "unused-set", set->key,
                        text_format("namespace set \"%s\" is never used%s", set->key->text,
                                    lint->findings.count < SPELLINGS_MAX
                                        ? text_suggest(set->key->text, &used)
                                        : ""));
    LIST_EACH (const struct node, entry, &policy->merge_notes.ignored_combines)
        lint_report(lint, "combine-ignored", entry,
                    "combine is ignored outside the presets: this entry replaces any earlier one "
                    "of its name; remove the key");
    LIST_EACH (const struct node, entry, &policy->merge_notes.unmatched_drops)
        lint_report(lint, "nothing-disabled", entry,
                    text_format("\"%s\" is disabled, but no earlier file has an entry of that name",
                                node_text(entry, "name")));
}

/* Each team may own a file of a folder, and one that takes another's name undoes its work. */
static void lint_name_in_folder(struct lint *lint, struct map *seen, const char *noun,
                                const char *name, const struct node *entry)
{
    const char *folder = map_get(&lint->policy->folders, entry->file);
    if (!folder || !*name)
        return;
    const char *key = text_format("%s %s %s", noun, name, folder);
    const struct node *earlier = map_get(seen, key);
    if (earlier && !text_is(earlier->file, entry->file))
        lint_report(
            lint, "duplicate-name", entry,
            text_format(
                "%s \"%s\" is also defined at %s, in the same folder; this one takes its place",
                noun, name, node_place(earlier)));
    map_put(seen, key, entry);
}

static void lint_folders(struct lint *lint)
{
    struct map seen = {0};
    LIST_EACH (const char, folder, &lint->policy->empty_folders)
        lint_report(
            lint, "empty-folder", NULL,
            text_format("the folder %s holds no policy file; folders inside it are not read",
                        text_quote(folder)));
    LIST_EACH (const struct node, document, &lint->policy->documents) {
        LIST_EACH (const struct pair, set, node_pairs(document, "namespaceSets"))
            lint_name_in_folder(lint, &seen, "namespace set", set->key->text, set->key);
        LIST_EACH (const struct node, entry, node_items(document, "profiles"))
            lint_name_in_folder(lint, &seen, "profile", node_text(entry, "name"), entry);
        LIST_EACH (const struct node, entry, node_items(document, "grants"))
            lint_name_in_folder(lint, &seen, "grant", node_text(entry, "name"), entry);
        LIST_EACH (const struct node, entry, node_items(document, "tenants"))
            lint_name_in_folder(lint, &seen, "tenant entry", node_text(entry, "name"), entry);
    }
}

static void lint_order(struct lint *lint)
{
    const struct node *undone = lint->policy->merge_notes.undone_by_preset;
    if (undone)
        lint_report(lint, "preset-order", undone,
                    "a preset that comes later changes this mode; name the platform's preset "
                    "first, then the other presets, then your files");
}

/* All that outlasts the check of one entry. */
static void prepare(struct lint *lint)
{
    const struct policy *policy = lint->policy;
    lint->by_name = *policy;
    lint->by_name.sets.selectors = (struct list){0};
    lint->sets = arena_alloc(policy->sets.count * sizeof *lint->sets);
    LIST_EACH (const struct node, document, &policy->documents)
        map_put(&lint->files, document->file, &policy->documents.items[document_at]);
    LIST_EACH (const struct tenant, tenant, &policy->tenants) {
        lint_set_facts(lint, tenant->namespaces);
        if (tenant->sets_modes & ~lint_enforced(&tenant->settings) &&
            !tenant_has_expired(tenant, lint->now))
            list_add(&lint->relaxing, tenant);
    }
    LIST_EACH (const struct profile, profile, &policy->profiles)
        lint_set_facts(lint, profile->namespaces);
    LIST_EACH (const struct grant, grant, &policy->grants)
        lint_set_facts(lint, grant->namespaces);
}

struct run {
    struct lint lint;
    struct arena scratch;
};

static void run_checks(void *context)
{
    struct run *run = context;
    struct lint *lint = &run->lint;
    arena_switch(&run->scratch);
    prepare(lint);
    lint_names(lint);
    lint_folders(lint);
    lint_order(lint);
    lint_exemptions(lint);
    lint_settings(lint);
    struct arena_mark mark = arena_mark();
    LIST_EACH (const struct tenant, tenant, &lint->policy->tenants) {
        lint_tenant(lint, tenant);
        arena_rewind(mark);
    }
    LIST_EACH (const struct profile, profile, &lint->policy->profiles) {
        lint_profile(lint, profile);
        arena_rewind(mark);
    }
    LIST_EACH (const struct grant, grant, &lint->policy->grants) {
        lint_grant(lint, grant);
        arena_rewind(mark);
    }
}

static void end_checks(void *context)
{
    arena_release(&((struct run *)context)->scratch);
}

struct list policy_lint(const struct policy *policy, time_t now)
{
    struct run run = {{policy, now, arena_running()}, {.limit = arena_running()->limit}};
    arena_guard(run_checks, end_checks, &run);
    return run.lint.findings;
}
