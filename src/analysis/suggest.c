#include "analysis/suggest.h"

#include "analysis/suggest/grants.h"
#include "analysis/suggest/tenants.h"
#include "base/arena.h"
#include "engine/rules/rule.h"

#define ANY_ITEM "*"

/* A grant of one path or capability is narrower than one of the rule that includes it. */
static const struct violation *narrowest(const struct violation *violation)
{
    if (!violation->excuse || rule_including(violation->excuse->rule) != violation->rule)
        return violation;
    struct violation *narrow = ARENA_NEW(struct violation);
    *narrow = *violation->excuse;
    narrow->mode = violation->mode;
    return narrow;
}

/* A pod of one container needs the same grant for that as for itself. */
static const char *need_key(const struct pod *pod, const struct container *container,
                            enum rule_id rule, const char *item)
{
    size_t holder = container && pod->containers.count > 1 ? container->number + 1 : 0;
    return text_format("%zu %d %s", holder, rule, item ? item : ANY_ITEM);
}

/* Whether a grant for one of `needs` will cover `first`, or an excuse of it. */
static bool is_covered(const struct map *needs, const struct pod *pod,
                       const struct container *container, const struct violation *first)
{
    for (const struct violation *each = first; each && !each->image; each = each->excuse)
        if (map_get(needs, need_key(pod, container, each->rule, each->item)) ||
            map_get(needs, need_key(pod, container, each->rule, NULL)))
            return true;
    return false;
}

struct list suggestion_cover(struct suggestion *suggestion, const struct facts *facts,
                             const struct decision *decision)
{
    const struct pod *pod = decision->pod;
    struct list limits = {0}, others = {0}, raised = {0};
    struct map needs = {0};
    LIST_EACH (const struct violation, violation, &decision->violations)
        if (violation->mode >= suggestion->least_mode)
            list_add(tenants_can_admit(facts->namespace, violation) ? &limits : &others, violation);
    LIST_EACH (const struct violation, violation, &others) {
        const struct violation *need = narrowest(violation);
        set_add(&needs, need_key(pod, violation->container, need->rule, need->item));
    }

    LIST_EACH (const struct violation, violation, &limits)
        if (!is_covered(&needs, pod, violation->container, violation))
            list_add(&raised, violation);
    tenants_admit(suggestion, facts, decision, &raised);

    struct decision rest = *decision;
    rest.violations = (struct list){0};
    LIST_EACH (const struct violation, violation, &others) {
        const struct violation *need = narrowest(violation);
        if (!is_covered(&needs, pod, violation->container, need->excuse) &&
            (need == violation ||
             !map_get(&needs, need_key(pod, violation->container, violation->rule, NULL))))
            list_add(&rest.violations, need);
    }
    return grants_draft(suggestion, facts->namespace, &rest);
}

struct naming {
    struct map taken;
    json_t *numbers; /* the last for each stem */
};

static struct naming naming_begin(const struct policy *policy, const char *key)
{
    struct naming naming = {.numbers = json_object()};
    LIST_EACH (const struct node, entry, node_items(policy->merged, key))
        set_add(&naming.taken, node_text(entry, "name"));
    return naming;
}

/* Numbers the names of one stem, and passes over those that the policy has. */
static json_t *named(struct naming *naming, json_t *entry, const char *namespace, const char *what)
{
    const char *stem = text_format("%s.%s", namespace, what), *name;
    json_int_t number = json_integer_value(json_object_get(naming->numbers, stem));
    do
        name = ++number == 1 ? stem : text_format("%s_%" JSON_INTEGER_FORMAT, stem, number);
    while (!set_add(&naming->taken, name));
    json_object_set_new(naming->numbers, stem, json_integer(number));
    member_set_text(entry, "name", name);
    return entry;
}

static const char *first_text(const json_t *entry, const char *key)
{
    return json_string_value(json_array_get(member(entry, key), 0));
}

json_t *suggestion_document(const struct suggestion *suggestion)
{
    json_t *grants = grants_write(suggestion), *tenants = json_array(), *profiles = json_array();
    struct naming naming = naming_begin(suggestion->policy, "grants");
    JSON_EACH (grant, grants)
        named(&naming, grant, first_text(grant, "namespaces"),
              first_text(grant, "serviceAccounts"));

    naming = naming_begin(suggestion->policy, "tenants");
    struct list namespaces = map_sorted_keys(&suggestion->needs);
    LIST_EACH (const char, namespace, &namespaces)
        JSON_EACH (entry, tenants_write(suggestion, namespace))
            json_array_append(tenants, member(entry, "disabled")
                                           ? entry
                                           : named(&naming, entry, namespace, "in-use"));

    naming = naming_begin(suggestion->policy, "profiles");
    namespaces = map_sorted_keys(&suggestion->watchers);
    LIST_EACH (const char, namespace, &namespaces)
        json_array_append(profiles, named(&naming, grants_write_profile(suggestion, namespace),
                                          namespace, "sees-gpus"));
    return json_pack("{soso*so*}", "grants", grants, "tenants",
                     json_array_size(tenants) ? tenants : NULL, "profiles",
                     json_array_size(profiles) ? profiles : NULL);
}
