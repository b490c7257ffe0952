#include "fixtures.h"

#define MINE "namespaces: [team], serviceAccounts: [default], "
#define ADDS(capability) "containers: [{securityContext: {capabilities: {add: [" capability "]}}}]"
#define VOLUME(path) "volumes: [{name: v, hostPath: {path: " path "}}], "
#define MOUNTS(list, read_only) list ": [{volumeMounts: [{name: v, readOnly: " read_only "}]}]"
#define DATA_READ_ONLY MINE "allow: [hostPath], hostPaths: [{path: /data, readOnly: true}]"

static struct decision judge_at(time_t now, const char *grants, const char *spec)
{
    const struct policy *policy =
        policy_of(text_format("{rules: {baseline: enforce}, grants: [%s]}", grants));
    return verdict_on(policy, now, pod_with(spec), NULL);
}

TEST(a_grant_covers_only_what_it_names)
{
    static const struct {
        const char *grant, *spec;
        bool covers;
    } rows[] = {
        {MINE "allow: [hostNamespaces]", "hostPID: true", true},
        {MINE "allow: [baseline]", "hostPID: true", true},
        {MINE "allow: [baseline]", "containers: [{" PRIVILEGED "}]", false},
        {MINE "allow: ['*']", "containers: [{" PRIVILEGED "}]", true},
        {MINE "allow: ['*']", "hostPID: true, serviceAccountName: other", false},
        {"namespaces: [team-b], serviceAccounts: ['*'], allow: ['*']", "hostPID: true", false},
        {MINE "allow: ['*'], capabilities: [IPC_LOCK]", ADDS("IPC_LOCK"), true},
        {MINE "allow: ['*'], capabilities: [IPC_LOCK]", ADDS("IPC_LOCK, SYS_ADMIN"), false},
        {MINE "allow: ['*'], capabilities: []", ADDS("IPC_LOCK"), false},
        {MINE "allow: ['*'], hostPaths: []", VOLUME("/data"), false},
        {DATA_READ_ONLY, VOLUME("/data//set/") MOUNTS("containers", "true"), true},
        {DATA_READ_ONLY, VOLUME("/data/../etc") MOUNTS("containers", "true"), false},
        {DATA_READ_ONLY, VOLUME("/database") MOUNTS("containers", "true"), false},
        {DATA_READ_ONLY, VOLUME("/data") MOUNTS("containers", "false"), false},
        {DATA_READ_ONLY,
         VOLUME("/data") MOUNTS("containers", "true") ", " MOUNTS("ephemeralContainers", "false"),
         false},
        {MINE "allow: ['*'], images: [a/*]",
         "containers: [{image: a/b, " PRIVILEGED "}, {image: c}]", true},
        {MINE "allow: ['*'], images: [a/*]",
         "containers: [{image: a/b}, {image: c, " PRIVILEGED "}]", false},
        {MINE "allow: ['*'], images: [a/*]", "hostPID: true, containers: [{image: a/b}]", true},
        {MINE "allow: ['*'], images: [a/*]",
         "hostPID: true, containers: [{image: a/b}, {image: c}]", false},
    };
    EACH_ROW (rows) {
        struct decision decision =
            judge_at(NOW, text_format("{name: g, %s}", row->grant), row->spec);
        ck_assert_msg(decision.allowed == row->covers, "%s for %s", row->grant, row->spec);
        ck_assert(!row->covers || map_get(&decision.grants, "g"));
    }
}

TEST(grants_never_pool_their_parts)
{
    const char *grants =
        "{name: a, " MINE "allow: [hostPath], hostPaths: [{path: /a}], images: [a]}, "
        "{name: b, " MINE "allow: [hostPath], hostPaths: [{path: /b}], images: [b]}";
    ck_assert(!judge_at(NOW, grants, VOLUME("/a") "containers: [{image: b}]").allowed);
    ck_assert(judge_at(NOW, grants, VOLUME("/b") "containers: [{image: b}]").allowed);
}

static const char *advice_in(struct decision decision)
{
    ck_assert_uint_eq(decision.violations.count, 1);
    return ((const struct violation *)list_at(&decision.violations, 0))->advice;
}

TEST(a_grant_holds_to_the_last_second_of_its_day)
{
    const char *grant = "{name: g, " MINE "allow: ['*'], expires: 2026-12-31}";
    ck_assert(judge_at(NOW - 1, grant, "hostPID: true").allowed);
    ASSERT_HOLDS(advice_in(judge_at(NOW, grant, "hostPID: true")),
                 "grant \"g\" expired after 2026-12-31");
}

TEST(advice_names_only_the_accounts_of_this_namespace)
{
    const char *grants = "{name: a, namespaces: [other], serviceAccounts: [theirs], allow: ['*']}, "
                         "{name: b, namespaces: [team], serviceAccounts: [one, two], allow: ['*']}";
    ASSERT_TEXT(advice_in(judge_at(NOW, grants, "containers: [{" PRIVILEGED "}]")),
                "Remove the field, or set serviceAccountName to one or two.");
}
