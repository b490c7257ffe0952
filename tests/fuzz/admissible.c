#include "admissible.h"

#include <strings.h>

#include "base/glob.h"
#include "engine/scope.h"
#include "k8s/kind.h"
#include "k8s/pod.h"
#include "policy/entries.h"
#include "target.h"

static const struct kind *kind_in(const struct policy *policy, const json_t *request)
{
    const json_t *kind = member(request, "kind");
    return kind_find(&policy->kinds, member_text(kind, "group"), member_text(kind, "kind"));
}

bool is_workload(const struct policy *policy, const json_t *request)
{
    const struct kind *kind = kind_in(policy, request);
    return kind ? kind_is_workload(kind)
                : strchr(member_text(member(request, "kind"), "group"), '.') != NULL;
}

static bool has_privileged_container(const json_t *spec)
{
    static const char *const lists[] = {"containers", "initContainers", "ephemeralContainers",
                                        NULL};
    for (const char *const *list = lists; *list; list++)
        JSON_EACH (container, member(spec, *list)) {
            const json_t *flag = member(member(container, "securityContext"), "privileged");
            if (!json_is_object(container) || (flag && !json_is_false(flag)))
                return true;
        }
    return false;
}

static bool plainly_uses_a_gpu(const json_t *spec)
{
    JSON_EACH (container, member(spec, "containers")) {
        const json_t *limits = member(member(container, "resources"), "limits");
        if (text_is(member_text(limits, "nvidia.com/gpu"), "1") ||
            json_integer_value(member(limits, "nvidia.com/gpu")) > 0)
            return true;
    }
    return json_array_size(member(spec, "resourceClaims")) > 0;
}

static bool term_may_leave(const json_t *term, const char *key, const json_t *values)
{
    JSON_EACH (expression, member(term, "matchExpressions")) {
        bool confines = text_is(member_text(expression, "key"), key) &&
                        text_is(member_text(expression, "operator"), "In");
        JSON_EACH (value, member(expression, "values"))
            confines = confines && json_holds(values, value);
        if (confines)
            return false;
    }
    return json_array_size(member(term, "matchExpressions")) ||
           json_array_size(member(term, "matchFields"));
}

static bool may_leave(const json_t *spec, const char *key, const json_t *values)
{
    const json_t *selector = member(spec, "nodeSelector");
    if (member_exists(selector, key))
        return !json_holds(values, json_string(member_text(selector, key)));
    const json_t *terms = member(member(member(member(spec, "affinity"), "nodeAffinity"),
                                        "requiredDuringSchedulingIgnoredDuringExecution"),
                                 "nodeSelectorTerms");
    JSON_EACH (term, terms)
        if (term_may_leave(term, key, values))
            return true;
    return json_array_size(terms) == 0;
}

/* Whether the rule is enforced, and no grant could lift it. */
static bool binds(struct scope *scope, const json_t *spec, enum rule_id rule)
{
    const char *account = member_text(spec, "serviceAccountName");
    account = *account ? account : member_text(spec, "serviceAccount");
    LIST_EACH (const struct grant, grant, &scope->policy->grants)
        if (grant->allowed & RULE_BIT(rule) && (!*grant->last_day || NOW < grant->expiry) &&
            scope_is_in(scope, grant->namespaces) &&
            glob_match_any(&grant->accounts, *account ? account : DEFAULT_ACCOUNT))
            return false;
    return scope_mode(scope, rule) == MODE_ENFORCE;
}

/* Where a list is one plain prefix, or empty, it can be read without the engine's help. */
static bool is_outside(const json_t *patterns, const char *text, const char *prefix)
{
    const char *only = json_string_value(json_array_get(patterns, 0));
    return json_is_array(patterns) &&
           (!only || (json_array_size(patterns) == 1 && text_is(only, text_format("%s*", prefix)) &&
                      strncasecmp(text, prefix, strlen(prefix)) != 0));
}

static void require_restricted(struct scope *scope, const json_t *spec, const json_t *container)
{
    const json_t *own = member(container, "securityContext");
    const json_t *shared = member(spec, "securityContext");
    if (member_true(own, "privileged") || member(spec, "os") ||
        member(member(own, "capabilities"), "add"))
        return;
    REQUIRE(json_is_false(member(own, "allowPrivilegeEscalation")) ||
                !binds(scope, spec, RULE_PRIVILEGE_ESCALATION),
            "a container that may escalate is admitted");
    REQUIRE(member_true(member(own, "runAsNonRoot") ? own : shared, "runAsNonRoot") ||
                !binds(scope, spec, RULE_RUN_AS_NON_ROOT),
            "a container that may be root is admitted");
    REQUIRE(member(own, "seccompProfile") || member(shared, "seccompProfile") ||
                !binds(scope, spec, RULE_SECCOMP_REQUIRED),
            "a container with no seccomp profile is admitted");
    REQUIRE(json_holds(member(member(own, "capabilities"), "drop"), json_string("ALL")) ||
                !binds(scope, spec, RULE_DROP_CAPABILITIES),
            "a container that keeps its capabilities is admitted");
}

static void require_within_rails(struct scope *scope, const json_t *pod)
{
    const json_t *spec = member(pod, "spec");
    const char *class = member_text(spec, "priorityClassName");
    REQUIRE(!text_starts(class, "system-") || scope_setting(scope, SETTING_PRIORITY_CLASSES) ||
                !binds(scope, spec, RULE_PRIORITY_CLASS),
            "a system priority is admitted");
    REQUIRE(!*member_text(spec, "nodeName") || !scope_setting(scope, SETTING_TOLERATIONS) ||
                !binds(scope, spec, RULE_TOLERATION),
            "a pod that would pass its node's taints is admitted");
    JSON_EACH (volume, member(spec, "volumes"))
        REQUIRE(!member(volume, "nfs") || !binds(scope, spec, RULE_VOLUME_TYPES),
                "an NFS export is admitted");
    JSON_EACH (container, member(spec, "containers")) {
        require_restricted(scope, spec, container);
        REQUIRE(!is_outside(scope_setting(scope, SETTING_IMAGES), member_text(container, "image"),
                            "nvcr.io/") ||
                    !binds(scope, spec, RULE_IMAGE),
                "an image from elsewhere is admitted");
    }
    const json_t *labels = member(member(pod, "metadata"), "labels");
    MEMBER_EACH (key, required, scope_setting(scope, SETTING_LABELS))
        REQUIRE(!json_is_object(required) || !binds(scope, spec, RULE_LABEL) ||
                    (member_exists(labels, key) &&
                     (!member(required, "value") ||
                      text_is(member_text(labels, key), member_text(required, "value")))),
                "a pod without its label is admitted");
}

static void require_within_rules(struct scope *scope, const json_t *spec)
{
    REQUIRE(!has_privileged_container(spec) || !binds(scope, spec, RULE_PRIVILEGED),
            "privilege is admitted without a grant");
    if (!plainly_uses_a_gpu(spec))
        return;
    MEMBER_EACH (key, values, scope_setting(scope, SETTING_POOL))
        REQUIRE(!may_leave(spec, key, values) || !binds(scope, spec, RULE_GPU_POOL),
                "a pod that could leave its pool is admitted");
    const char *longest = json_string_value(scope_setting(scope, SETTING_RUNTIME));
    const json_t *deadline = member(spec, "activeDeadlineSeconds");
    if (longest && binds(scope, spec, RULE_GPU_RUNTIME))
        REQUIRE(deadline && json_integer_value(deadline) <= duration_seconds(longest),
                "a pod that could outrun its time is admitted");
}

void require_admissible(const struct policy *policy, const json_t *request, const json_t *response)
{
    const char *operation = member_text(request, "operation");
    const json_t *spec = member(member(request, "object"), "spec");
    const struct kind *kind = kind_in(policy, request);
    if (!member_true(response, "allowed") || text_is(operation, "DELETE") ||
        is_workload(policy, request) || (kind && kind != kind_pod) ||
        member(member(response, "auditAnnotations"), "exempt"))
        return;
    bool created = text_is(operation, "CREATE");
    REQUIRE(kind && json_array_size(member(spec, "containers")) > 0 &&
                (created || (text_is(operation, "UPDATE") &&
                             json_is_object(member(member(request, "oldObject"), "spec")))),
            "something unread is admitted");
    struct facts facts = {member_text(request, "namespace"), target_labels(), .now = NOW};
    struct scope scope = scope_of(policy, &facts);
    if (created) {
        struct error unused;
        scope_take_pod(&scope, pod_read(kind_pod, member(request, "object"), &unused));
        require_within_rules(&scope, spec);
        require_within_rails(&scope, member(request, "object"));
    }
}
