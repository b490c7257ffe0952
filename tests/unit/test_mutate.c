#include "engine/edit.h"
#include "engine/gpu.h"
#include "fixtures.h"

#define ALL_GRANTED "grants: [{name: g, namespaces: [team], serviceAccounts: ['*'], allow: ['*']}]"
#define TOKEN "volumes: [{name: kube-api-access-x7k2p, projected: {}}]"
#define APP(fields) "containers: [{" fields "}]"

/* Also requires that a second mutation finds nothing to do. */
static struct decision mutate_twice(const char *policy_text, json_t *pod)
{
    const struct policy *policy = policy_of(policy_text);
    struct decision first = outcome_of(policy, pod);
    ck_assert_uint_eq(outcome_of(policy, pod).patch.changes.count, 0);
    return first;
}

static const char *adding(const char *add, const char *rest)
{
    return text_format(
        "profiles: [{name: p, match: {namespaces: [team], containers: all}, add: {%s}}]\n%s", add,
        rest);
}

TEST(each_addition_yields_to_what_the_pod_has)
{
    static const struct {
        const char *add, *before, *after;
    } rows[] =
        {
            /* clang-format off */
        {"env: [{name: A, value: $(OWN)}, {name: B, value: b}, {name: OWN, value: x}]",
         APP("env: [{name: OWN}]"),
         APP("env: [{name: B, value: b}, {name: OWN}, {name: A, value: $(OWN)}]")},
        {"env: [{name: A, value: 1}]", APP("env: null"), APP("env: [{name: A, value: '1'}]")},
        {"tolerations: [{key: k, operator: Exists}]",
         "tolerations: [{operator: Exists}]", "tolerations: [{operator: Exists}]"},
        {"tolerations: [{key: k, operator: Exists}]",
         "tolerations: [{key: k, value: v}]",
         "tolerations: [{key: k, value: v}, {key: k, operator: Exists}]"},
        {"nodeSelector: {a: b, c/d: e}", "nodeSelector: {a: own}",
         "nodeSelector: {a: own, c/d: e}"},
        {"runtimeClassName: nvidia", "", "runtimeClassName: nvidia"},
        {"runtimeClassName: nvidia", "runtimeClassName: own", "runtimeClassName: own"},
        {"imagePullSecrets: [{name: a}, {name: b}]", "imagePullSecrets: [{name: b}]",
         "imagePullSecrets: [{name: b}, {name: a}]"},
        {"serviceAccountName: gpu", "serviceAccountName: default, serviceAccount: default, " TOKEN,
         "serviceAccountName: gpu, serviceAccount: gpu, " TOKEN},
        {"serviceAccountName: gpu", "serviceAccountName: default, serviceAccount: default",
         "serviceAccountName: gpu, serviceAccount: gpu, automountServiceAccountToken: false"},
        {"serviceAccountName: gpu", "serviceAccountName: own", "serviceAccountName: own"},
        {"privileged: true, runAsImageUser: true",
         APP("securityContext: {allowPrivilegeEscalation: false, runAsUser: 1}"),
         APP("securityContext: {privileged: true, runAsUser: 1}")},
        {"privileged: true", APP("securityContext: {privileged: false}"),
         APP("securityContext: {privileged: false}")},
        {"sharedMemory: 1Gi", APP("volumeMounts: [{name: own, mountPath: /dev/shm/}]"),
         APP("volumeMounts: [{name: own, mountPath: /dev/shm/}]")},
        {"hostMounts: [{path: /a, readOnly: true}]", APP("") ", volumes: [{name: gpugate-a}]",
         APP("volumeMounts: [{name: gpugate-a-2, mountPath: /a, readOnly: true}]")
         ", volumes: [{name: gpugate-a}, {name: gpugate-a-2, hostPath: {path: /a}}]"},
        {"hostMounts: [{path: /a}]", APP("volumeMounts: [{name: gpugate-a, mountPath: /b}]"),
         APP("volumeMounts: [{name: gpugate-a, mountPath: /b}, {name: gpugate-a-2, mountPath: /a}]")
         ", volumes: [{name: gpugate-a-2, hostPath: {path: /a}}]"},
            /* clang-format on */
        };
    EACH_ROW (rows) {
        json_t *pod = pod_with(row->before);
        ck_assert(mutate_twice(adding(row->add, ALL_GRANTED), pod).allowed);
        ASSERT_TEXT(sorted_json(member(pod, "spec")),
                    sorted_json(member(pod_with(row->after), "spec")));
    }
}

TEST(only_requesting_containers_get_additions_and_the_rest_are_hidden)
{
    json_t *pod = pod_with("initContainers: [{name: init, " ONE_GPU "}]");
    struct decision decision = outcome_of(policy_of("{hideUnrequestedGPUs: true, profiles: [{name: "
                                                    "p, add: {env: [{name: A, value: a}]}}]}"),
                                          pod);
    json_t *operations = patch_to_json(&decision.patch);
    ASSERT_VALUE(json_array_get(operations, 0),
                 "{op: add, path: /spec/initContainers/0/env, value: [{name: A, value: a}]}");
    ASSERT_VALUE(json_array_get(operations, 1),
                 "{op: add, path: /spec/containers/0/env, value: [{name: " VISIBLE_DEVICES
                 ", value: void}]}");
    ASSERT_VALUE(member(json_array_get(operations, 2), "path"), "/metadata");
    ck_assert_uint_eq(json_array_size(operations), 3);
}

TEST(a_profile_without_its_grant_is_skipped_whole_whatever_the_mode)
{
    json_t *pod = pod_with("");
    struct decision decision = mutate_twice(
        adding("runtimeClassName: a, hostMounts: [{path: /a}]", "rules: {hostPath: ignore}"), pod);
    ASSERT_VALUE(member(pod, "spec"), "containers: [{name: app}]");
    ASSERT_HOLDS(member_text(pod_annotations(decision.pod), ANNOTATION_SKIPPED),
                 "no grant for hostPath");
    ck_assert(decision.allowed && decision.warnings.count == 1);
}

TEST(the_account_stays_if_another_would_cost_a_grant)
{
    const char *policy = adding(
        "serviceAccountName: gpu",
        "grants: [{name: g, namespaces: [team], serviceAccounts: [default], allow: [privileged]}]");
    ASSERT_TEXT(pod_account(mutate_twice(policy, pod_with(APP(PRIVILEGED))).pod), "default");
    ASSERT_TEXT(pod_account(mutate_twice(policy, pod_with("")).pod), "gpu");
}

static json_t *annotated(const char *annotations, const char *spec)
{
    json_t *pod = pod_with(spec);
    json_object_set(pod, "metadata", value_of(text_format("annotations: {%s}", annotations)));
    return pod;
}

TEST(the_stamps_of_openshift_are_cleared)
{
    json_t *pod = annotated(
        "openshift.io/scc: restricted",
        APP("securityContext: {runAsUser: 1000680000, runAsNonRoot: true, runAsGroup: 2}"));
    mutate_twice(adding("privileged: true, runAsImageUser: true", ALL_GRANTED), pod);
    ASSERT_VALUE(member(pod, "spec"), APP("securityContext: {privileged: true, runAsGroup: 2}"));
}

TEST(mirror_pods_and_pods_that_decline_are_left_alone)
{
    static const char *const rows[] = {MIRROR_ANNOTATION ": ''",
                                       ANNOTATION_SKIP_PROFILES ": 'a, p'"};
    EACH_ROW (rows)
        ck_assert(!mutate_twice(adding("runtimeClassName: a", ""), annotated(*row, ""))
                       .patch.changes.count);
}

TEST(a_resource_is_renamed_unless_both_names_are_there)
{
    json_t *pod =
        pod_with("containers: [{resources: {limits: {a.io/old: 1}, requests: {a.io/old: 1}}}, "
                 "{resources: {limits: {a.io/old: 1, a.io/new: 2}}}]");
    ck_assert_uint_eq(mutate_twice("renameResources: {a.io/old: a.io/new}", pod).warnings.count, 1);
    ASSERT_VALUE(member(pod, "spec"),
                 "containers: [{resources: {limits: {a.io/new: 1}, requests: {a.io/new: 1}}}, "
                 "{resources: {limits: {a.io/old: 1, a.io/new: 2}}}]");
}

TEST(mutation_never_changes_the_policy_that_threads_share)
{
    const struct policy *policy = presets_of("default, kops, multi-tenant");
    const char *patches[2];
    for (size_t i = 0; i < COUNT(patches); i++) {
        struct request request = request_for(
            "nvidia", pod_with("nodeSelector: {kubernetes.io/arch: arm64}, " APP(ONE_GPU)));
        struct decision decision = webhooks_decide(policy, &request, false);
        patches[i] = json_to_line(patch_to_json(&decision.patch));
    }
    ASSERT_HOLDS(patches[0], "/dev/nvmap");
    ASSERT_TEXT(patches[1], patches[0]);
}

TEST(a_grant_for_what_can_be_mended_does_not_hold_back_the_account)
{
    const char *policy =
        adding("serviceAccountName: gpu, nodeSelector: {model: a}",
               "gpuPool: {model: [a]}\n"
               "grants: [{namespaces: [team], serviceAccounts: [default], allow: [gpuPool]}]");
    ASSERT_TEXT(pod_account(mutate_twice(policy, pod_with(APP(ONE_GPU))).pod), "gpu");
}
