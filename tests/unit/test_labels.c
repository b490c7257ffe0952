/* Namespace sets, and when the engine asks for a namespace's labels. */
#include "fixtures.h"

#define LAB "namespaceSets: {lab: {matchLabels: {team: lab}, labelsTrusted: true}}\n"
#define IN_LAB "namespaces: ['@lab']"
#define GPU_POD "containers: [{name: app, " ONE_GPU "}]"
#define PRIVILEGED_POD "containers: [{name: app, " PRIVILEGED "}]"

static enum membership membership_of(const char *set, const char *labels)
{
    const struct policy *policy =
        policy_of(text_format("{namespaceSets: {inner: %s, outer: [other, '@inner']}, tenants: "
                              "[{namespaces: ['@outer']}]}",
                              set));
    const struct tenant *tenant = list_at(&policy->tenants, 0);
    return namespaces_place(&policy->sets, "team",
                            labels ? value_of(labels) : NULL)[tenant->namespaces->number];
}

#define EXPRESSION(rest) "{matchExpressions: [{key: a, operator: " rest "}]}"

TEST(a_set_holds_what_kubernetes_would_select)
{
    static const struct {
        const char *set, *labels;
        enum membership wanted;
    } rows[] = {
        {"[team]", NULL, INSIDE},
        {"['t*m']", NULL, INSIDE},
        {"[teams]", NULL, OUTSIDE},
        {"{matchLabels: {a: b}}", NULL, UNSURE},
        {"{matchLabels: {a: b}}", "{a: b, c: d}", INSIDE},
        {"{matchLabels: {a: b, c: e}}", "{a: b, c: d}", OUTSIDE},
        {"{matchLabels: {a: ''}}", "{}", OUTSIDE},
        {"{matchLabels: {a: ''}}", "{a: ''}", INSIDE},
        {"{matchLabels: {kubernetes.io/metadata.name: team}}", "{}", INSIDE},
        {"{matchLabels: {kubernetes.io/metadata.name: x}}", "{kubernetes.io/metadata.name: x}",
         OUTSIDE},
        {EXPRESSION("In, values: [b, c]"), "{a: c}", INSIDE},
        {EXPRESSION("In, values: [b, c]"), "{}", OUTSIDE},
        {EXPRESSION("NotIn, values: [b]"), "{}", INSIDE},
        {EXPRESSION("NotIn, values: [b]"), "{a: b}", OUTSIDE},
        {EXPRESSION("Exists"), "{a: ''}", INSIDE},
        {EXPRESSION("DoesNotExist"), "{a: ''}", OUTSIDE},
        {EXPRESSION("DoesNotExist"), "{}", INSIDE},
    };
    EACH_ROW (rows)
        ck_assert_msg(membership_of(row->set, row->labels) == row->wanted, "%s with %s", row->set,
                      row->labels ? row->labels : "unknown labels");
}

TEST(sets_that_hold_each_other_twice_cost_no_more_than_their_text)
{
    struct buffer sets = {0};
    for (int i = 0; i < 90; i++)
        buffer_format(&sets, "a%d: ['@a%d', '@b%d'], b%d: ['@a%d', '@b%d'], ", i, i + 1, i + 1, i,
                      i + 1, i + 1);
    const struct policy *policy = policy_of(text_format(
        "{namespaceSets: {%s a90: [team], b90: []}, exempt: {namespaces: ['@a0']}}", sets.bytes));
    ck_assert(policy_exempts(policy, "team") && !policy_exempts(policy, "other"));
    ASSERT_TEXT(namespaces_describe(policy->exempt_namespaces), "team");
}

static struct decision decide_with(const struct policy *policy, const char *spec,
                                   const char *labels)
{
    struct request request = request_for("team", pod_with(spec));
    request.facts.labels = labels ? value_of(labels) : NULL;
    return webhooks_decide(policy, &request, false);
}

static const char *summary_of(struct decision decision)
{
    return text_format("%d %s %s %s", decision.allowed, violations_in(&decision),
                       json_to_line(patch_to_json(&decision.patch)),
                       decision.help ? decision.help : "");
}

TEST(labels_are_asked_for_exactly_when_they_could_change_the_answer)
{
    static const char *const policies[] = {
        LAB "exempt: {" IN_LAB "}",
        LAB "tenants: [{" IN_LAB ", gpuPool: {model: [t4]}}]",
        LAB "tenants: [{" IN_LAB ", maxGPURuntime: 1h}]",
        LAB "tenants: [{" IN_LAB ", gpuLimits: {nvidia.com/gpu: 0}}]",
        LAB "tenants: [{" IN_LAB ", helpText: ask}]",
        LAB "tenants: [{" IN_LAB ", rules: {hostNamespaces: enforce}}]",
        LAB "tenants: [{" IN_LAB ", hideUnrequestedGPUs: true}]",
        LAB "profiles: [{name: p, match: {" IN_LAB "}, add: {runtimeClassName: a}}]",
        LAB "grants: [{" IN_LAB ", serviceAccounts: [default], allow: [privileged]}]",
    };
    static const char *const specs[] = {"", GPU_POD, PRIVILEGED_POD, "hostPID: true"};
    for (size_t i = 0; i < COUNT(policies); i++) {
        const struct policy *policy = policy_of(policies[i]);
        size_t asked = 0;
        EACH_ROW (specs) {
            const char *inside = summary_of(decide_with(policy, *row, "{team: lab}"));
            const char *outside = summary_of(decide_with(policy, *row, "{}"));
            struct decision unknown = decide_with(policy, *row, NULL);
            ck_assert_msg(unknown.needs_labels == !text_is(inside, outside), "%s\nfor {%s}",
                          policies[i], *row);
            if (!unknown.needs_labels)
                ASSERT_TEXT(summary_of(unknown), outside);
            ck_assert(!unknown.needs_labels || !unknown.allowed);
            asked += unknown.needs_labels;
        }
        ck_assert_msg(asked > 0, "%s", policies[i]);
    }
}
