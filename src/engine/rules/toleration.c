/* A taint keeps a node for some pods only while the others cannot tolerate it, or name the node. */
#include "engine/match.h"
#include "k8s/stored.h"

#define NODE_TAINT "node.kubernetes.io/"

/* Admission gives the first two to every pod, and may give the third. */
static bool is_for_any_pod(const char *taint, const json_t *toleration)
{
    return text_is(taint, "memory-pressure") ||
           ((text_is(taint, "not-ready") || text_is(taint, "unreachable")) &&
            text_is(member_text(toleration, "effect"), "NoExecute"));
}

static const char *identify(const json_t *toleration)
{
    return text_format("%s %s %s %s", member_text(toleration, "key"),
                       member_text(toleration, "operator"), member_text(toleration, "value"),
                       member_text(toleration, "effect"));
}

/* Anyone can name a DaemonSet as a pod's owner, so that counts only for what is already stored. */
static bool is_for_daemon(const struct inspection *inspection, bool has_daemon_owner,
                          const char *taint, const json_t *toleration, struct map *stored)
{
    static const char *const taints[] = {"disk-pressure", "pid-pressure", "unschedulable",
                                         "network-unavailable", NULL};
    const char *user = inspection->scope->facts->user;
    if (!text_among(taint, taints))
        return false;
    if (text_is(user, kind_find(NULL, "apps", "DaemonSet")->controller))
        return true;
    if (inspection->old && set_add(stored, ""))
        JSON_EACH (old, member(inspection->old->spec, "tolerations"))
            set_add(stored, identify(old));
    return has_daemon_owner && (text_is(user, "system:kube-controller-manager") ||
                                inspection->is_stored || map_get(stored, identify(toleration)));
}

/* The admission plugin ExtendedResourceToleration adds one for each such resource. */
static bool is_for_resource(const struct pod *pod, const char *key, struct map *resources)
{
    if (set_add(resources, ""))
        POD_EACH_CONTAINER (container, pod) {
            struct list names = container_resource_names(container);
            LIST_EACH (const char, name, &names)
                if (strchr(name, '/') && !strstr(name, "kubernetes.io/") &&
                    container_amount(container, name) > 0)
                    set_add(resources, name);
        }
    return *key && map_get(resources, key);
}

static bool is_from_profile(const struct list *matches, const json_t *toleration)
{
    LIST_EACH (const struct match, match, matches)
        JSON_EACH (given, match->profile->add[ADDITION_TOLERATIONS])
            if (text_is(member_text(given, "key"), member_text(toleration, "key")) &&
                (*member_text(given, "key") || !*member_text(given, "effect") ||
                 text_is(member_text(given, "effect"), member_text(toleration, "effect"))) &&
                (text_is(member_text(given, "operator"), "Exists") ||
                 (!text_is(member_text(toleration, "operator"), "Exists") &&
                  text_is(member_text(given, "value"), member_text(toleration, "value")))))
                return true;
    return false;
}

static void report(struct inspection *inspection, const json_t *toleration, size_t index,
                   const json_t *allowed)
{
    const char *key = member_text(toleration, "key");
    struct violation *violation = rule_report(
        inspection, NULL, text_format("spec.tolerations[%zu]", index), identify(toleration),
        text_format("tolerates %s, %s", *key ? text_quote(key) : "every taint",
                    rule_list_allows(SETTING_TOLERATIONS, allowed)));
    violation->item = *key ? key : "*";
    if (*key)
        rule_would_allow(violation, SETTING_TOLERATIONS, NULL, json_string(key));
}

static void check_tolerations(struct inspection *inspection)
{
    const struct pod *pod = inspection->pod;
    bool has_daemon_owner = text_is(member_text(object_controller(pod->json), "kind"), "DaemonSet");
    struct map resources = {0}, stored = {0};
    struct list matches = {0};
    bool knows_matches = false;
    JSON_EACH (toleration, member(pod->spec, "tolerations")) {
        const char *key = member_text(toleration, "key");
        const char *taint = text_starts(key, NODE_TAINT) ? key + strlen(NODE_TAINT) : "";
        if (is_for_any_pod(taint, toleration) ||
            is_for_daemon(inspection, has_daemon_owner, taint, toleration, &stored) ||
            is_for_resource(pod, key, &resources))
            continue;
        const json_t *allowed = scope_setting(inspection->scope, SETTING_TOLERATIONS);
        if (!allowed || (*key && rule_list_matches(allowed, key)))
            continue;
        if (!knows_matches)
            matches = match_profiles_of_result(inspection->scope, pod);
        knows_matches = true;
        if (!is_from_profile(&matches, toleration))
            report(inspection, toleration, toleration_at, allowed);
    }
}

static void check(struct inspection *inspection)
{
    const char *node = member_text(inspection->pod->spec, "nodeName");
    if (inspection->pod != inspection->requester) /* a profile's own */
        return;
    check_tolerations(inspection);
    if (*node && inspection->is_new && scope_setting(inspection->scope, SETTING_TOLERATIONS))
        rule_report(inspection, NULL, "spec.nodeName", node,
                    "names its node, and so would pass that node's taints")
            ->remedy = CHOOSE_NODE_BY_SELECTOR;
}

const struct rule rule_toleration = {
    .check_pod = check, .needs_setting = true, .remedy = "Remove the toleration"};
