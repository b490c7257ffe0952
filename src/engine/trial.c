#include "engine/trial.h"

#include "base/glob.h"
#include "engine/scc.h"

static bool is_powerful(const struct profile *profile)
{
    const struct container *container = list_at(&profile->trial->containers, 0);
    return profile->needs.count > 0 || pod_security_context(profile->trial, container) ||
           member(profile->trial->spec, "serviceAccountName");
}

static bool check_reach(const struct profile *profile, const char *key, struct error *error)
{
    if (!profile->match[MATCH_NAMESPACES])
        return node_error(profile->origin, error,
                          "profile %s adds %s, so it must name match.namespaces: whoever may "
                          "create pods there gets it",
                          text_quote(profile->name), key);
    return namespaces_check_trust(profile->namespaces, profile->match[MATCH_NAMESPACES],
                                  text_format("profile %s adds %s", text_quote(profile->name), key),
                                  error);
}

static bool try_profile(const struct policy *policy, struct profile *profile, struct error *error)
{
    struct pod *pod = pod_view(kind_pod, json_pack("{s{s[{}]}}", "spec", "containers"));
    pod->is_part = true;
    profile->trial = pod;
    struct decision decision = {.pod = pod};
    struct edit edit = edit_begin(NULL, &decision, NULL);
    for (enum addition_id id = 0; id < ADDITION_COUNT; id++) {
        if (!profile->add[id])
            continue;
        additions[id]->apply(&edit, &(struct match){profile, pod->containers}, profile->add[id]);
        profile->needs = rules_inspect((struct inspection){.pod = pod}, policy->tried_rules);
        if (is_powerful(profile) && !check_reach(profile, addition_keys[id], error))
            return false;
    }
    json_share(pod->json);
    return true;
}

/* If one profile made another match, a second mutation would find more to do. */
static bool check_settles(const struct policy *policy, enum match_id id, const char *noun,
                          json_t *(*map_of)(const struct pod *), struct error *error)
{
    struct map matchers = {0};
    LIST_EACH (const struct profile, profile, &policy->profiles)
        if (profile->match[id])
            LIST_EACH (const struct pair, label, &profile->match[id]->pairs.values)
                list_add(map_list(&matchers, label->key->text), profile);
    LIST_EACH (const struct profile, profile, &policy->profiles)
        MEMBER_EACH (key, value, map_of(profile->trial))
            LIST_EACH (const struct profile, other, map_list(&matchers, key))
                if (other != profile)
                    return node_error(node_get(profile->origin, "add"), error,
                                      "profile \"%s\" adds the %s \"%s\", which profile \"%s\" "
                                      "(%s) matches on",
                                      profile->name, noun, key, other->name,
                                      node_place(other->origin));
    return true;
}

/* These steer gpugate itself, so a second call would see another pod. */
static bool check_annotations(const struct profile *profile, struct error *error)
{
    static const char *const steering[] = {"gpugate.io/*",
                                           MIRROR_ANNOTATION,
                                           "gpu-fraction*",
                                           "gpu-memory",
                                           "nvidia.com/container.*",
                                           "runai/shared-gpu-configmap",
                                           NULL};
    struct list patterns = list_of(steering);
    MEMBER_EACH (key, value, pod_annotations(profile->trial))
        if (glob_match_any(&patterns, key))
            return node_error(node_get(profile->origin, "add"), error,
                              "profile \"%s\" adds the annotation \"%s\", which changes what "
                              "profiles a pod gets",
                              profile->name, key);
    return true;
}

bool trial_run(struct policy *policy, struct error *error)
{
    policy->tried_rules = RULE_BIT(RULE_PRIVILEGED) | rule_set_named("baseline");
    LIST_EACH (struct profile, profile, &policy->profiles)
        if (!try_profile(policy, profile, error) || !check_annotations(profile, error))
            return false;
    return check_settles(policy, MATCH_NODE_LABELS, "nodeSelector key", pod_node_selector, error) &&
           check_settles(policy, MATCH_LABELS, "label", pod_labels, error);
}

const char *trial_describe(const struct violation *violation)
{
    const char *rule = rule_names[violation->rule];
    if (violation->rule == RULE_PRIVILEGED || !*violation->value)
        return rule;
    return text_format("%s %s", rule,
                       text_quote(violation->item ? violation->item : violation->value));
}

/* What the trial's one container does, each container of the match will do. */
static const char *find_grants(struct edit *edit, const struct match *match, const char *account,
                               struct violation need, struct list *found)
{
    size_t count = need.container ? match->containers.count : 1;
    for (size_t i = 0; i < count; i++) {
        need.container = need.container ? list_at(&match->containers, i) : NULL;
        const struct grant *grant = grants_find(&edit->grants, account, &need);
        if (!grant)
            return text_format("service account %s has no grant for %s; %s", text_quote(account),
                               trial_describe(&need), grants_advise(&edit->grants, account, &need));
        if (grant != list_at(found, found->count - 1))
            list_add(found, grant);
    }
    return NULL;
}

const char *trial_obstacle(struct edit *edit, const struct match *match, const char *account,
                           struct map *grants)
{
    const struct profile *profile = match->profile;
    const char *obstacle = scc_obstacle(edit->pod, profile);
    for (enum addition_id id = 0; id < ADDITION_COUNT && !obstacle; id++)
        if (profile->add[id] && additions[id]->obstacle)
            obstacle = additions[id]->obstacle(edit, profile->add[id]);

    struct list found = {0};
    LIST_EACH (const struct violation, need, &profile->needs)
        obstacle = obstacle ? obstacle : find_grants(edit, match, account, *need, &found);
    struct list others =
        rules_inspect((struct inspection){edit->scope, profile->trial, .requester = edit->pod},
                      scope_rules(edit->scope, MODE_ENFORCE) & ~edit->scope->policy->tried_rules);
    LIST_EACH (const struct violation, need, &others)
        if (!obstacle && scope_mode(edit->scope, need->rule) == MODE_ENFORCE)
            obstacle = find_grants(edit, match, account, *need, &found);
    if (grants && !obstacle)
        LIST_EACH (const struct grant, grant, &found)
            set_add(grants, grant->name);
    return obstacle;
}
