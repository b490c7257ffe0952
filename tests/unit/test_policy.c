#include "analysis/lint.h"
#include "engine/gpu.h"
#include "fixtures.h"
#include "policy/presets.h"
#include "policy/schema.h"

#define GRANT "namespaces: [a], serviceAccounts: [b], allow: [privileged]"
#define EXEMPT "exempt: {namespaces: [kube-system]}\n"

TEST(a_bad_policy_is_refused_with_its_line_and_cause)
{
    static const char *const rows[][2] = {
        {"", "site.yaml:1: the file is empty"},
        {"{}\n---\nprofile: []",
         "site.yaml:3: unknown key \"profile\" in a policy; did you mean \"profiles\"?"},
        {"rules: {privileged: enforced}", "did you mean \"enforce\"?"},
        {"rules: {hostpaths: warn}", "did you mean \"hostPath\"?"},
        {"maxGPUsPerPod: -1", "zero or more"},
        {"hideUnrequestedGPUs: 'true'", "true or false"},
        {"exempt: {namespaces: ['@x']}", "unknown namespace set \"@x\""},
        {"namespaceSets: {a: ['@b'], b: ['@a']}", "holds itself"},
        {"exempt: {users: [\"a\\0\"]}", "without a NUL"},
        {"profiles: [{name: a, add: {privileged: true}}]", "match.namespaces"},
        {"profiles: [{name: a}, {name: a}]", "two profiles are named \"a\""},
        {"profiles: [{name: a, add: {sharedMemory: lots}}]", "\"lots\""},
        {"profiles: [{name: a, add: {nodeSelector: {k: v}}}, {name: b, match: {nodeLabels: {k: "
         "v}}}]",
         "which profile \"b\" (site.yaml:1) matches on"},
        {"renameResources: {a.io/a: a.io/b, a.io/b: a.io/c}", "both a target and a source"},
        {"grants: [{name: g, namespaces: [a], allow: [privileged]}]", "serviceAccounts"},
        {"grants: [{name: g, " GRANT ", expires: 2027-02-29}]", "2027-02-29"},
    };
    EACH_ROW (rows) {
        struct error error;
        ck_assert_msg(!policy_try((*row)[0], &error), "this loads: %s", (*row)[0]);
        ASSERT_HOLDS(error.text, "site.yaml:");
        ASSERT_HOLDS(error.text, (*row)[1]);
    }
}

TEST(a_later_profile_replaces_or_drops_one_in_its_place)
{
    const struct policy *policy = policy_of(
        "profiles: [{name: a}, {name: b}, {name: c}]\n---\n"
        "profiles: [{name: d}, {name: b, disabled: true}, {name: a, add: {runtimeClassName: x}}]");
    struct list seen = {0};
    LIST_EACH (const struct profile, profile, &policy->profiles)
        list_add(&seen, text_format("%s%s", profile->name,
                                    member_text(profile->sample->spec, "runtimeClassName")));
    ASSERT_TEXT(text_join(&seen, " "), "ax c d");
}

TEST(sets_are_replaced_and_other_lists_joined)
{
    const struct policy *policy =
        policy_of("{namespaceSets: {s: [old]}, exempt: {namespaces: ['@s', a]}}\n---\n"
                  "{namespaceSets: {s: [new]}, exempt: {namespaces: [b, a]}}");
    ASSERT_TEXT(namespaces_describe(policy->exempt_namespaces), "new, a, b");
}

TEST(a_named_rule_wins_over_baseline_only_in_its_own_map)
{
    const enum mode *modes =
        policy_of("rules: {seccomp: audit}\n---\nrules: {hostPath: enforce, baseline: warn}")
            ->settings.modes;
    ck_assert(modes[RULE_HOST_PATH] == MODE_ENFORCE && modes[RULE_SECCOMP] == MODE_WARN);
    ck_assert(modes[RULE_PRIVILEGED] == MODE_ENFORCE && modes[RULE_GPU_BYPASS] == MODE_IGNORE);
}

TEST(every_matching_tenant_applies_in_order)
{
    const struct policy *policy =
        policy_of("{maxGPUsPerPod: 8, tenants: [{namespaces: ['lab-*'], maxGPUsPerPod: 1, "
                  "hideUnrequestedGPUs: true}, {namespaces: [lab-a], maxGPUsPerPod: 0}]}");
    static const char *const rows[][2] = {{"lab-a", "0"}, {"lab-b", "1"}, {"other", "8"}};
    EACH_ROW (rows) {
        struct scope scope = scope_of(policy, &(struct facts){(*row)[0]});
        ASSERT_TEXT(json_to_line(scope_setting(&scope, SETTING_MAX_GPUS)), (*row)[1]);
        ck_assert(scope_is_on(&scope, SETTING_HIDE_GPUS) == text_starts((*row)[0], "lab-"));
    }
}

TEST(the_digest_follows_meaning_and_not_layout)
{
    const char *digest = policy_of("{maxGPUsPerPod: 1, rules: {seccomp: warn}}")->digest;
    ASSERT_TEXT(policy_of("# note\nrules:\n  seccomp: 'warn'\n---\nmaxGPUsPerPod: 1")->digest,
                digest);
    ck_assert_str_ne(policy_of("{maxGPUsPerPod: 2, rules: {seccomp: warn}}")->digest, digest);
}

TEST(a_day_ends_at_midnight_in_utc)
{
    time_t end = 0;
    ck_assert(day_end("2026-12-31", &end) && end == NOW);
    ck_assert(day_end("2028-02-29", &end) && !day_end("2027-13-01", &end));
}

static const char *checks_of(const struct policy *policy)
{
    struct list checks = {0};
    struct list findings = policy_lint(policy, NOW);
    LIST_EACH (const struct finding, finding, &findings)
        list_add(&checks, finding->check);
    return text_join(&checks, " ");
}

TEST(lint_finds_each_risk_alone)
{
    static const char *const rows[][2] = {
        {EXEMPT, ""},
        {"{}", "kube-system-not-exempt"},
        {"exempt: {namespaces: ['kube-*']}", "wildcard-namespace"},
        {EXEMPT "hideUnrequestedGPUs: true", "hiding-without-bypass"},
        {EXEMPT "namespaceSets: {a: [b]}", "unused-set"},
        {EXEMPT "profiles: [{name: a, disabled: true}]", "nothing-disabled"},
        {EXEMPT "profiles: [{name: a}]", "no-effect"},
        {EXEMPT "profiles: [{name: a, match: {namespaces: []}, add: {privileged: true}}]",
         "profile-never-applies"},
        {EXEMPT "profiles: [{name: a, match: {namespaces: [b]}, add: {privileged: true}}]",
         "profile-always-skipped"},
        {EXEMPT "profiles: [{name: a, add: {env: [{name: " VISIBLE_DEVICES ", value: all}]}}]",
         "visible-devices-added"},
        {EXEMPT "grants: [{name: g, " GRANT ", expires: 2026-12-31}]", "expired-grant"},
    };
    EACH_ROW (rows)
        ASSERT_TEXT(checks_of(policy_of((*row)[0])), (*row)[1]);
}

TEST(each_preset_grants_what_its_profiles_add_even_under_multi_tenant)
{
    for (const struct preset *preset = presets; preset->name; preset++) {
        const char *checks = checks_of(presets_of(text_format("%s, multi-tenant", preset->name)));
        ck_assert_msg(!strstr(checks, "profile-"), "%s: %s", preset->name, checks);
    }
}
