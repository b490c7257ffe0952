#include "engine/sample.h"

#include "base/glob.h"
#include "engine/edit.h"
#include "engine/kai.h"

static bool is_powerful(const struct profile *profile)
{
    const struct container *container = list_at(&profile->sample->containers, 0);
    return profile->needs.count > 0 || pod_security_context(profile->sample, container) ||
           member(profile->sample->spec, "serviceAccountName");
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

static struct pod *make_blank(void)
{
    struct pod *pod = pod_view(kind_pod, json_pack("{s{s[{}]}}", "spec", "containers"));
    pod->is_part = true;
    return pod;
}

static bool make_sample(struct policy *policy, struct profile *profile, struct error *error)
{
    struct pod *pod = make_blank();
    profile->sample = pod;
    struct decision decision = {.pod = pod};
    struct edit edit = edit_begin(NULL, &decision);
    for (enum addition_id id = 0; id < ADDITION_COUNT; id++) {
        if (!profile->add[id] || additions[id]->only_restricts)
            continue;
        additions[id]->apply(&edit, &(struct match){profile, pod->containers}, profile->add[id]);
        profile->needs = rules_inspect((struct inspection){.pod = pod}, policy->power_rules);
        if (is_powerful(profile) && !check_reach(profile, addition_keys[id], error))
            return false;
    }
    json_share(pod->json);
    policy->sends_to_kai |=
        member(pod->spec, "schedulerName") &&
        glob_match_any(&policy->kai_schedulers, member_text(pod->spec, "schedulerName"));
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
        MEMBER_EACH (key, value, map_of(profile->sample))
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

    MEMBER_EACH (key, value, pod_annotations(profile->sample))
        if (text_starts(key, "gpugate.io/") || text_is(key, MIRROR_ANNOTATION) ||
            kai_reads_annotation(key))
            return node_error(node_get(profile->origin, "add"), error,
                              "profile \"%s\" adds the annotation \"%s\", which changes what "
                              "profiles a pod gets",
                              profile->name, key);
    return true;
}

bool samples_make(struct policy *policy, struct error *error)
{
    policy->power_rules = RULE_BIT(RULE_PRIVILEGED) | rule_set_named("baseline");
    policy->blank = make_blank();
    json_share(policy->blank->json);
    LIST_EACH (struct profile, profile, &policy->profiles)
        if (!make_sample(policy, profile, error) || !check_annotations(profile, error))
            return false;
    return check_settles(policy, MATCH_NODE_LABELS, "nodeSelector key", pod_node_selector, error) &&
           check_settles(policy, MATCH_LABELS, "label", pod_labels, error);
}
