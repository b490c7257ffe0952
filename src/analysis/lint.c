#include "analysis/lint.h"

#include <string.h>

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"
#include "engine/gpu.h"
#include "engine/trial.h"

/* Worked out once for a set, however many entries use it. */
struct set_facts {
    struct map wildcards;       /* struct node, by pattern */
    rule_set enforced;          /* in each of its namespaces */
    const struct node *changed; /* its part that was laid last */
    const struct namespaces *compared;
    bool shares; /* a namespace with that set */
};

struct lint {
    const struct policy *policy;
    time_t now;
    struct list findings;
    struct map files; /* for each, the slot of its last document in the policy */
    struct set_facts *sets;
};

/* A risk that two entries make together is the work of the later file. Either may be NULL. */
static const struct node *later(const struct lint *lint, const struct node *a, const struct node *b)
{
    if (!a || !b)
        return a ? a : b;
    return (uintptr_t)map_get(&lint->files, b->file) > (uintptr_t)map_get(&lint->files, a->file)
               ? b
               : a;
}

static struct set_facts *facts_of(struct lint *lint, const struct namespaces *set)
{
    struct set_facts *facts = &lint->sets[set->number];
    if (facts->changed)
        return facts;
    *facts = (struct set_facts){.enforced = rule_set_named("*"), .changed = set->origin};
    LIST_EACH (const struct namespaces, inner, &set->sets) {
        const struct set_facts *held = facts_of(lint, inner);
        facts->enforced &= held->enforced;
        facts->changed = later(lint, facts->changed, held->changed);
        LIST_EACH (const struct node, wildcard, &held->wildcards.values)
            map_add(&facts->wildcards, wildcard->text, wildcard);
    }
    LIST_EACH (const struct node, entry, &set->origin->items) {
        facts->changed = later(lint, facts->changed, entry);
        if (entry->text[0] == '@')
            continue;
        if (strchr(entry->text, '*'))
            map_add(&facts->wildcards, entry->text, entry);
        struct arena_mark mark = arena_mark();
        struct scope scope = scope_of(lint->policy, &(struct facts){entry->text});
        facts->enforced &= rules_at_least(&scope.settings, MODE_ENFORCE);
        arena_rewind(mark);
    }
    return facts;
}

static void report(struct lint *lint, const char *check, const struct node *origin,
                   const char *message)
{
    struct finding *finding = ARENA_NEW(struct finding);
    *finding = (struct finding){check, origin ? node_place(origin) : "", message};
    list_add(&lint->findings, finding);
}

static void lint_wildcards(struct lint *lint, const struct node *origin, const char *subject,
                           const struct namespaces *set)
{
    LIST_EACH (const struct node, wildcard, &facts_of(lint, set)->wildcards.values)
        report(lint, "wildcard-namespace", later(lint, origin, wildcard),
               text_format("%s the wildcard namespace \"%s\": tenants must not be able to create a "
                           "namespace that matches",
                           subject, wildcard->text));
}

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
        report(lint, "controller-exempt", entry,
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
        report(lint, "kube-system-not-exempt", NULL,
               "kube-system is not exempt, so the cluster's own privileged pods may be refused; "
               "add it to exempt.namespaces, or lay this policy over a preset");
    bool found = lint_controller(lint, "groups", "system:authenticated") ||
                 lint_controller(lint, "groups", "system:serviceaccounts") ||
                 lint_controller(lint, "groups", "system:serviceaccounts:kube-system");
    for (const struct kind *kind = kinds; kind->name && !found; kind++)
        found = lint_controller(lint, "users", kind->controller);
}

static const struct node *mode_origin(const struct lint *lint, enum rule_id rule)
{
    return node_get(node_get(lint->policy->merged, "rules"), rule_names[rule]);
}

static void lint_hiding(struct lint *lint, const struct tenant *tenant)
{
    struct settings settings = lint->policy->settings;
    bool sets_mode = tenant && (tenant->sets_modes & RULE_BIT(RULE_GPU_BYPASS));
    if (tenant && !sets_mode && !tenant->settings.values[SETTING_HIDE_GPUS])
        return;
    if (tenant)
        tenant_apply(tenant, &settings);
    const struct node *hide = settings.values[SETTING_HIDE_GPUS];
    if (hide && json_is_true(hide->value) && settings.modes[RULE_GPU_BYPASS] != MODE_ENFORCE)
        report(lint, "hiding-without-bypass",
               later(lint, hide, sets_mode ? tenant->origin : mode_origin(lint, RULE_GPU_BYPASS)),
               "hideUnrequestedGPUs is on but gpuBypass is not enforced, so a pod can "
               "set " VISIBLE_DEVICES " itself");
}

static bool takes_all(const struct profile *profile)
{
    return text_is(node_text(node_get(profile->origin, "match"), "containers"), "all");
}

static bool is_all_exempt(const struct policy *policy, const struct list *names)
{
    LIST_EACH (const char, name, names)
        if (!policy_exempts(policy, name))
            return false;
    return true;
}

/* The entry by which the set holds the namespace, or the later one that brings that entry in. */
static const struct node *find_holder(const struct lint *lint, const struct namespaces *set,
                                      const char *name)
{
    const uint8_t *memberships = namespaces_place(&lint->policy->sets, name, NULL);
    LIST_EACH (const struct node, entry, &set->origin->items) {
        const struct namespaces *inner =
            entry->text[0] == '@' ? map_get(&lint->policy->sets.named, entry->text + 1) : NULL;
        if (inner ? memberships[inner->number] == INSIDE : glob_match(entry->text, name))
            return inner ? later(lint, find_holder(lint, inner, name), entry) : entry;
    }
    return NULL;
}

static bool lint_reach(struct lint *lint, const struct profile *profile)
{
    const struct node *resources = profile->match[MATCH_RESOURCES];
    const struct node *origin =
        later(lint, profile->origin, facts_of(lint, profile->namespaces)->changed);
    struct arena_mark mark = arena_mark();
    struct list names = profile->match[MATCH_NAMESPACES] ? namespaces_names(profile->namespaces)
                                                         : list_of((const char *[]){"*", NULL});
    bool is_exempt = is_all_exempt(lint->policy, &names);
    const char *first = list_at(&names, 0);
    arena_rewind(mark);
    const char *why = NULL;
    if (resources && resources->items.count == 0 && !takes_all(profile)) {
        why = "match.resources is empty";
        origin = profile->origin;
    } else if (names.count == 0) {
        why = "match.namespaces is empty";
    } else if (is_exempt) {
        why = profile->match[MATCH_NAMESPACES] ? "all its namespaces are exempt"
                                               : "every namespace is exempt";
        origin = later(lint, origin, find_holder(lint, lint->policy->exempt_namespaces, first));
    }
    if (why)
        report(lint, "profile-never-applies", origin,
               text_format("profile \"%s\" can never apply: %s", profile->name, why));
    return !why;
}

static bool overlaps(const struct namespaces *set, const char *pattern)
{
    struct arena_mark mark = arena_mark();
    struct list names = namespaces_names(set);
    bool found = false;
    LIST_EACH (const char, name, &names)
        found = found || glob_overlap(name, pattern);
    arena_rewind(mark);
    return found;
}

/* `own` is NULL for every namespace. */
static bool may_share_namespace(struct lint *lint, const struct namespaces *own,
                                const struct namespaces *set)
{
    struct set_facts *facts = facts_of(lint, set);
    if (!own || own == set)
        return set->has_members;
    if (facts->compared == own)
        return facts->shares;
    facts->compared = own;
    facts->shares = false;
    LIST_EACH (const struct namespaces, inner, &set->sets)
        facts->shares = facts->shares || may_share_namespace(lint, own, inner);
    LIST_EACH (const struct node, entry, &set->origin->items) {
        if (facts->shares || entry->text[0] == '@')
            continue;
        struct arena_mark mark = arena_mark();
        facts->shares =
            strchr(entry->text, '*')
                ? overlaps(own, entry->text)
                : namespaces_place(&lint->policy->sets, entry->text, NULL)[own->number] != OUTSIDE;
        arena_rewind(mark);
    }
    return facts->shares;
}

static const struct namespaces *reach_of(const struct profile *profile)
{
    return profile->match[MATCH_NAMESPACES] ? profile->namespaces : NULL;
}

static bool could_be_granted(struct lint *lint, const struct profile *profile,
                             const struct violation *violation)
{
    LIST_EACH (const struct grant, grant, &lint->policy->grants)
        if (grant_allows(grant, violation) && !grant_has_expired(grant, lint->now) &&
            (*profile->account ? glob_match_any(&grant->accounts, profile->account)
                               : grant->accounts.count > 0) &&
            may_share_namespace(lint, reach_of(profile), grant->namespaces))
            return true;
    return false;
}

/* The last entry to replace or disable a grant that came in the same file as `origin`. */
static const struct node *find_override(const struct lint *lint, const struct node *origin)
{
    const struct node *last = NULL;
    struct map names = {0};
    LIST_EACH (const struct node, document, &lint->policy->documents)
        LIST_EACH (const struct node, entry, node_items(document, "grants")) {
            const char *name = node_text(entry, "name");
            if (*name && text_is(entry->file, origin->file))
                set_add(&names, name);
            else if (map_get(&names, name))
                last = entry;
        }
    return last;
}

static void lint_grants_of(struct lint *lint, const struct profile *profile)
{
    const struct policy *policy = lint->policy;
    rule_set enforced = rules_at_least(&policy->settings, MODE_ENFORCE);
    LIST_EACH (const struct tenant, tenant, &policy->tenants) {
        rule_set relaxed = tenant->sets_modes & ~rules_at_least(&tenant->settings, MODE_ENFORCE);
        if ((enforced & relaxed) &&
            may_share_namespace(lint, reach_of(profile), tenant->namespaces))
            enforced &= ~relaxed;
    }
    struct facts nowhere = {""};
    struct scope scope = scope_of(policy, &nowhere);
    struct list violations =
        rules_inspect((struct inspection){&scope, profile->trial}, enforced | policy->tried_rules);
    LIST_EACH (const struct violation, violation, &violations) {
        if (could_be_granted(lint, profile, violation))
            continue;
        const struct node *cause = find_override(lint, profile->origin);
        if (!cause && !(policy->tried_rules & RULE_BIT(violation->rule)))
            cause = mode_origin(lint, violation->rule);
        report(lint, "profile-always-skipped", later(lint, profile->origin, cause),
               text_format("profile \"%s\" would always be skipped: no grant in its namespaces "
                           "allows %s%s%s",
                           profile->name, trial_describe(violation),
                           *profile->account ? " to its account " : "", profile->account));
        return;
    }
}

static bool exposes_gpus(const struct profile *profile)
{
    JSON_EACH (variable, profile->add[ADDITION_VARIABLES]) {
        const char *value = member_text(variable, "value");
        if (text_is(member_text(variable, "name"), VISIBLE_DEVICES))
            return member(variable, "valueFrom") || (*value && !text_is(value, "void"));
    }
    return false;
}

static void lint_profile(struct lint *lint, const struct profile *profile)
{
    const struct node *origin = profile->origin;
    const struct node *add = node_get(origin, "add");
    const char *subject = text_format("profile \"%s\"", profile->name);
    if (lint_reach(lint, profile))
        lint_grants_of(lint, profile);
    if (!add || add->pairs.values.count == 0)
        report(lint, "no-effect", origin, text_format("%s adds nothing", subject));
    if (profile->add[ADDITION_IMAGE_USER] && !profile->add[ADDITION_PRIVILEGE])
        report(
            lint, "no-effect", origin,
            text_format("%s sets runAsImageUser, which does nothing without privileged", subject));
    if (takes_all(profile) && profile->match[MATCH_RESOURCES])
        report(lint, "no-effect", origin,
               text_format("%s sets match.resources, which does nothing with containers: all",
                           subject));
    bool is_for_granted_images =
        profile->match[MATCH_IMAGES] && reach_of(profile) &&
        (facts_of(lint, profile->namespaces)->enforced & RULE_BIT(RULE_GPU_BYPASS));
    if (exposes_gpus(profile) && !profile->add[ADDITION_PRIVILEGE] && !is_for_granted_images)
        report(lint, "visible-devices-added", origin,
               text_format("%s adds " VISIBLE_DEVICES " to unprivileged containers; it overrides "
                           "the device plugin and can expose every GPU of the node",
                           subject));
    if (*profile->account)
        lint_wildcards(lint, origin, text_format("%s assigns an account in", subject),
                       profile->namespaces);
}

/* The last entry to leave the rule unenforced, for the whole policy or for a tenant. */
static const struct node *find_relaxation(struct lint *lint, const struct grant *grant,
                                          enum rule_id rule)
{
    const struct node *last = mode_origin(lint, rule);
    if (lint->policy->settings.modes[rule] == MODE_ENFORCE)
        LIST_EACH (const struct tenant, tenant, &lint->policy->tenants)
            if ((tenant->sets_modes & RULE_BIT(rule)) &&
                tenant->settings.modes[rule] != MODE_ENFORCE &&
                may_share_namespace(lint, grant->namespaces, tenant->namespaces))
                last = tenant->origin;
    return last;
}

static void lint_narrowing(struct lint *lint, const struct grant *grant, enum rule_id rule)
{
    const char *key = grant_list_keys[rule];
    if (!(grant->allowed & RULE_BIT(rule)))
        report(lint, "no-effect", grant->origin,
               text_format("grant \"%s\" lists %s but does not allow %s", grant->name, key,
                           rule_names[rule]));
    else if (!(facts_of(lint, grant->namespaces)->enforced & RULE_BIT(rule)))
        report(lint, "narrowing-not-enforced",
               later(lint, grant->origin, find_relaxation(lint, grant, rule)),
               text_format("grant \"%s\" lists %s, but %s is not enforced there, so pods may use "
                           "others too",
                           grant->name, key, rule_names[rule]));
}

static void lint_grant(struct lint *lint, const struct grant *grant)
{
    if (grant_has_expired(grant, lint->now)) {
        report(lint, "expired-grant", grant->origin,
               text_format("grant \"%s\" expired after %s", grant->name, grant->last_day));
        return;
    }
    lint_wildcards(lint, grant->origin, text_format("grant \"%s\" holds in", grant->name),
                   grant->namespaces);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (grant->items[rule])
            lint_narrowing(lint, grant, rule);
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
            report(lint, "unused-set", set->key,
                   text_format("namespace set \"%s\" is never used%s", set->key->text,
                               text_suggest(set->key->text, &used)));
    LIST_EACH (const struct node, entry, &policy->oddities.unmatched_drops)
        report(lint, "nothing-disabled", entry,
               text_format("\"%s\" is disabled, but no earlier file has an entry of that name",
                           node_text(entry, "name")));
}

static void lint_order(struct lint *lint)
{
    const struct node *relaxed = lint->policy->oddities.relaxed_by_preset;
    if (relaxed)
        report(lint, "preset-order", relaxed,
               "a preset that comes later relaxes this mode; name the platform's preset first, "
               "then multi-tenant, then your files");
}

struct list policy_lint(const struct policy *policy, time_t now)
{
    struct lint lint = {policy, now, .sets = arena_alloc(policy->sets.count * sizeof *lint.sets)};
    LIST_EACH (const struct node, document, &policy->documents)
        map_put(&lint.files, document->file, &policy->documents.items[document_at]);
    lint_names(&lint);
    lint_order(&lint);
    lint_exemptions(&lint);
    lint_hiding(&lint, NULL);
    LIST_EACH (const struct tenant, tenant, &policy->tenants)
        lint_hiding(&lint, tenant);
    LIST_EACH (const struct profile, profile, &policy->profiles)
        lint_profile(&lint, profile);
    LIST_EACH (const struct grant, grant, &policy->grants)
        lint_grant(&lint, grant);
    return lint.findings;
}
