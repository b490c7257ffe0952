/* What follows from a row of policy/tables.h, whichever rows there are. */
#include "codec/schema.h"
#include "engine/load.h"
#include "fixtures.h"
#include "policy/schema.h"

#define EVERY_KEY                                                                                  \
    "{apiVersion: gpugate.io/v1, kind: Policy, namespaceSets: {a: [b]}, gpuResources: [a.io/b], "  \
    "workloads: [{apiGroup: a.io, kind: A, templates: [spec.a]}], gpuDeviceClasses: [a], "         \
    "gpuShareResources: [a.io/c], gpuVariables: {A: []}, kaiSchedulers: [a], "                     \
    "trial: true, allowedImages: [a.io/b], allowedPriorityClasses: [a], allowedTolerations: [a], " \
    "requiredLabels: {a: {value: b}}, gpuQuota: {a.io/b: 1}, maxPerGPU: {cpu: 1Ki}, "              \
    "accountProposals: true, gpuMakers: [a.io], gpuAnnotations: {a: [b]}, "                        \
    "renameResources: {a.io/d: a.io/e}, sccAdmission: true, hideUnrequestedGPUs: true, "           \
    "maxGPUsPerPod: 1, gpuLimits: {a: 1}, maxClaimsPerPod: 1, gpuPool: {a: [b]}, "                 \
    "maxGPURuntime: 1h, helpText: a, exempt: {namespaces: [a], users: [b], groups: [c]}, "         \
    "profiles: [{name: a}], rules: {seccomp: warn}, tenants: [{namespaces: [a]}], "                \
    "grants: [{namespaces: [a], serviceAccounts: [b], allow: [privileged]}]}"

TEST(no_key_is_dropped_in_merging)
{
    struct error error;
    json_t *written = value_of(EVERY_KEY);
    json_t *merged = node_to_json(policy_of("{}\n---\n" EVERY_KEY "\n---\n{}")->merged, &error);
    for (const struct schema_field *field = policy_schema.fields; field->name; field++) {
        ck_assert_msg(member(written, field->name) != NULL, "EVERY_KEY lacks %s", field->name);
        if (field->schema != &schema_rules)
            ASSERT_TEXT(sorted_json(member(merged, field->name)),
                        sorted_json(member(written, field->name)));
    }
    ASSERT_TEXT(member_text(member(merged, "rules"), "seccomp"), "warn");
}

TEST(limits_are_laid_over_each_other_and_a_pool_is_replaced)
{
    const struct policy *policy =
        policy_of("{gpuLimits: {a: 1, b: 1}, gpuPool: {a: [x]}}\n---\n"
                  "{gpuLimits: {b: 2}, gpuPool: {b: [w]}, "
                  "tenants: [{namespaces: [team], gpuLimits: {c: 3}, gpuPool: {c: [z]}}]}");
    static const char *const rows[][3] = {{"team", "{a: 1, b: 2, c: 3}", "{c: [z]}"},
                                          {"other", "{a: 1, b: 2}", "{b: [w]}"}};
    EACH_ROW (rows) {
        struct scope scope = scope_of(policy, &(struct facts){(*row)[0]});
        ASSERT_VALUE(scope_setting(&scope, SETTING_LIMITS), (*row)[1]);
        ASSERT_VALUE(scope_setting(&scope, SETTING_POOL), (*row)[2]);
    }
}

/* Nothing declares that an annotation can break appArmor, or a capability `capabilities`. */
TEST(an_addition_needs_a_grant_for_whatever_it_really_breaks)
{
    static const char *const rows[][2] = {
        {"privileged: true", "privileged"},
        {"hostMounts: [{path: /a}]", "hostPath"},
        {"capabilities: [IPC_LOCK]", "capabilities"},
        {"annotations: {container.apparmor.security.beta.kubernetes.io/app: unconfined}",
         "appArmor"},
    };
    EACH_ROW (rows) {
        struct error error;
        ck_assert(!policy_try(text_format("profiles: [{name: p, add: {%s}}]", (*row)[0]), &error));
        ASSERT_HOLDS(error.text, "must name match.namespaces");
        const char *policy = text_format(
            "rules: {privileged: ignore}\n"
            "profiles: [{name: p, match: {namespaces: [team], containers: all}, add: {%s}}]\n",
            (*row)[0]);
        struct decision alone = outcome_of(policy_of(policy), pod_with(""));
        ASSERT_HOLDS(text_join(&alone.notices, ""), text_format("no grant for %s", (*row)[1]));
        struct decision granted =
            outcome_of(policy_of(text_format(
                           "%sgrants: [{name: g, namespaces: [team], serviceAccounts: ['*'], "
                           "allow: [%s]}]",
                           policy, (*row)[1])),
                       pod_with(""));
        ASSERT_TEXT(text_join(&granted.profiles, ""), "p");
        ASSERT_TEXT(text_join(&granted.profile_grants.values, ""), "g");
    }
}
