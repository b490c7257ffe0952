#include "engine/gpu.h"
#include "fixtures.h"

#define CONTAINER(fields) "containers: [{name: app, " fields "}]"
#define CONTEXT(fields) CONTAINER("securityContext: {" fields "}")
#define POD_CONTEXT(fields) "securityContext: {" fields "}"
#define VARIABLE(fields) CONTAINER("env: [{" fields "}]")
#define IN_APP "spec.containers[0]."
#define IN_ENV(name) IN_APP "env[\"" name "\"]"
#define IN_CONTEXT IN_APP "securityContext."
#define GPUS(count) "resources: {limits: {nvidia.com/gpu: " #count "}}"
#define POOL_FIELD "spec.nodeSelector[\"model\"]"
#define A_YEARS_GRACE "terminationGracePeriodSeconds: 31536000"
#define GPU_AND(amount) "resources: {limits: {nvidia.com/gpu: 1, " amount "}}"
#define CPUS "spec.containers[*].resources.requests[\"cpu\"]"
#define APP_ARMOR "container.apparmor.security.beta.kubernetes.io/a"
#define LIMITS "spec.containers[*].resources.limits"

/* `field` is where the spec breaks the rule, or NULL if it does not. */
static const struct example {
    enum rule_id rule;
    const char *spec;
    const char *field;
    const char *metadata; /* or NULL */
} examples[] = {
    /* clang-format off */
    {RULE_PRIVILEGED, CONTEXT("privileged: true"), IN_CONTEXT "privileged"},
    {RULE_PRIVILEGED, "initContainers: [{}, {" PRIVILEGED "}]",
     "spec.initContainers[1].securityContext.privileged"},
    {RULE_PRIVILEGED, "ephemeralContainers: [{" PRIVILEGED "}]",
     "spec.ephemeralContainers[0].securityContext.privileged"},
    {RULE_PRIVILEGED, CONTEXT("privileged: false")},
    {RULE_HOST_NAMESPACES, "hostNetwork: true", "spec.hostNetwork"},
    {RULE_HOST_NAMESPACES, "hostPID: true", "spec.hostPID"},
    {RULE_HOST_NAMESPACES, "hostIPC: true", "spec.hostIPC"},
    {RULE_HOST_NAMESPACES, "hostPID: false, hostIPC: null"},
    {RULE_HOST_PATH, "volumes: [{emptyDir: {}}, {hostPath: {}}]", "spec.volumes[1].hostPath"},
    {RULE_HOST_PATH, "volumes: [{name: a, hostPath: null}]"},
    {RULE_HOST_PORTS, CONTAINER("ports: [{hostPort: 80}]"), IN_APP "ports[0].hostPort"},
    {RULE_HOST_PORTS, "hostNetwork: true, " CONTAINER("ports: [{containerPort: 80}]"),
     IN_APP "ports[0].hostPort"},
    {RULE_HOST_PORTS, CONTAINER("ports: [{containerPort: 80, hostPort: 0}]")},
    {RULE_CAPABILITIES, CONTEXT("capabilities: {add: [CHOWN, NET_RAW]}"),
     IN_CONTEXT "capabilities.add[1]"},
    {RULE_CAPABILITIES, CONTEXT("capabilities: {add: [chown]}"), IN_CONTEXT "capabilities.add[0]"},
    {RULE_CAPABILITIES, CONTEXT("capabilities: {add: [KILL], drop: [ALL]}")},
    {RULE_HOST_PROBES, CONTAINER("startupProbe: {tcpSocket: {host: db}}"),
     IN_APP "startupProbe.tcpSocket.host"},
    {RULE_HOST_PROBES, CONTAINER("lifecycle: {preStop: {httpGet: {host: db}}}"),
     IN_APP "lifecycle.preStop.httpGet.host"},
    {RULE_HOST_PROBES, CONTAINER("livenessProbe: {httpGet: {host: '', port: 80}}")},
    {RULE_APP_ARMOR, POD_CONTEXT("appArmorProfile: {type: Unconfined}"),
     "spec.securityContext.appArmorProfile.type"},
    {RULE_APP_ARMOR, CONTEXT("appArmorProfile: {type: Localhost}")},
    {RULE_SE_LINUX, CONTEXT("seLinuxOptions: {type: spc_t}"), IN_CONTEXT "seLinuxOptions.type"},
    {RULE_SE_LINUX, POD_CONTEXT("seLinuxOptions: {role: container_t}"),
     "spec.securityContext.seLinuxOptions.role"},
    {RULE_SE_LINUX, CONTEXT("seLinuxOptions: {type: container_t, level: s0}")},
    {RULE_PROC_MOUNT, CONTEXT("procMount: Unmasked"), IN_CONTEXT "procMount"},
    {RULE_PROC_MOUNT, CONTEXT("procMount: Default")},
    {RULE_SECCOMP, CONTEXT("seccompProfile: {type: Unconfined}"), IN_CONTEXT "seccompProfile.type"},
    {RULE_SECCOMP, POD_CONTEXT("seccompProfile: {type: RuntimeDefault}")},
    {RULE_SYSCTLS, POD_CONTEXT("sysctls: [{name: kernel.msgmax}]"),
     "spec.securityContext.sysctls[0].name"},
    {RULE_SYSCTLS, POD_CONTEXT("sysctls: [{name: net.ipv4.tcp_syncookies}]")},
    {RULE_HOST_PROCESS, POD_CONTEXT("windowsOptions: {hostProcess: true}"),
     "spec.securityContext.windowsOptions.hostProcess"},
    {RULE_HOST_PROCESS, CONTEXT("windowsOptions: {hostProcess: false}")},
    {RULE_PRIORITY_CLASS, "priorityClassName: system-node-critical", "spec.priorityClassName"},
    {RULE_PRIORITY_CLASS, "priorityClassName: urgent", "spec.priorityClassName"},
    {RULE_PRIORITY_CLASS, "priorityClassName: systematic"},
    {RULE_PRIORITY_CLASS, ""},
    {RULE_VOLUME_TYPES, "volumes: [{name: a, nfs: {server: b}}]", "spec.volumes[0].nfs"},
    {RULE_VOLUME_TYPES, "volumes: [{name: a, later: {}}]", "spec.volumes[0].later"},
    {RULE_VOLUME_TYPES, "volumes: [{name: a, csi: {driver: b}, nfs: null}, {name: c}]"},
    {RULE_PRIVILEGE_ESCALATION, "", IN_CONTEXT "allowPrivilegeEscalation"},
    {RULE_PRIVILEGE_ESCALATION, CONTEXT("allowPrivilegeEscalation: false")},
    {RULE_PRIVILEGE_ESCALATION, "os: {name: windows}"},
    {RULE_RUN_AS_NON_ROOT, "", IN_CONTEXT "runAsNonRoot"},
    {RULE_RUN_AS_NON_ROOT, POD_CONTEXT("runAsNonRoot: false") ", " CONTEXT("runAsNonRoot: true"),
     "spec.securityContext.runAsNonRoot"},
    {RULE_RUN_AS_NON_ROOT, CONTEXT("runAsNonRoot: true, runAsUser: 0"), IN_CONTEXT "runAsUser"},
    {RULE_RUN_AS_NON_ROOT, POD_CONTEXT("runAsNonRoot: true")},
    {RULE_SECCOMP_REQUIRED, "", IN_CONTEXT "seccompProfile.type"},
    {RULE_SECCOMP_REQUIRED, POD_CONTEXT("seccompProfile: {type: Localhost}")},
    {RULE_DROP_CAPABILITIES, CONTEXT("capabilities: {drop: [all]}"),
     IN_CONTEXT "capabilities.drop"},
    {RULE_DROP_CAPABILITIES, CONTEXT("capabilities: {drop: [ALL], add: [CHOWN]}"),
     IN_CONTEXT "capabilities.add[0]"},
    {RULE_DROP_CAPABILITIES, CONTEXT("capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}")},
    {RULE_IMAGE, CONTAINER("image: a.example.org/b"), IN_APP "image"},
    {RULE_IMAGE, CONTAINER("image: 'a.example:5000/b'"), IN_APP "image"},
    {RULE_IMAGE, CONTAINER("image: nginx") ", volumes: [{image: {reference: b.example/c}}]",
     "spec.volumes[0].image.reference"},
    {RULE_IMAGE, CONTAINER("image: 'a.example/b:1'") ", initContainers: [{image: nginx}]"},
    {RULE_TOLERATION, "tolerations: [{key: spot}, {key: other}]", "spec.tolerations[1]"},
    {RULE_TOLERATION, "tolerations: [{operator: Exists}]", "spec.tolerations[0]"},
    {RULE_TOLERATION, "nodeName: a", "spec.nodeName"},
    {RULE_TOLERATION, "tolerations: [{key: node.kubernetes.io/not-ready, effect: NoExecute}]"},
    {RULE_LABEL, "", "metadata.labels[\"cost\"]"},
    {RULE_LABEL, "", "metadata.labels[\"cost\"]", "labels: {cost: other}"},
    {RULE_LABEL, "", NULL, "labels: {cost: lab-1}"},
    {RULE_GPU_RATIO, CONTAINER(GPU_AND("cpu: 4001m")), CPUS},
    {RULE_GPU_RATIO, CONTAINER(GPU_AND("cpu: 4")) ", overhead: {cpu: 1m}", CPUS},
    {RULE_GPU_RATIO, CONTAINER(GPUS(1)) ", resources: {requests: {cpu: 5}}", CPUS},
    {RULE_GPU_RATIO, "containers: [{" GPU_AND("cpu: 8") "}, {" GPUS(1) "}]"},
    {RULE_GPU_RATIO, CONTAINER("resources: {limits: {cpu: 64}}")},
    {RULE_APP_ARMOR, "", "metadata.annotations[\"" APP_ARMOR "\"]",
     "annotations: {" APP_ARMOR ": unconfined}"},
    {RULE_APP_ARMOR, "", NULL, "annotations: {" APP_ARMOR ": localhost/x}"},
    {RULE_GPU_BYPASS, "", "metadata.annotations[\"cdi.k8s.io/a\"]",
     "annotations: {cdi.k8s.io/a: nvidia.com/gpu=all}"},
    {RULE_GPU_BYPASS, "", NULL, "annotations: {example.com/cdi.k8s.io: x}"},
    {RULE_GPU_BYPASS, VARIABLE("name: NVIDIA_REQUIRE_JETPACK, value: csv-mounts=all"),
     IN_ENV("NVIDIA_REQUIRE_JETPACK")},
    {RULE_GPU_BYPASS, VARIABLE("name: " VISIBLE_DEVICES ", value: none"), IN_ENV(VISIBLE_DEVICES)},
    {RULE_GPU_BYPASS, VARIABLE("name: " VISIBLE_DEVICES ", value: \"void\\0all\""),
     IN_ENV(VISIBLE_DEVICES)},
    {RULE_GPU_BYPASS, VARIABLE("name: " VISIBLE_DEVICES ", valueFrom: {}"),
     IN_ENV(VISIBLE_DEVICES)},
    {RULE_GPU_BYPASS, VARIABLE("name: DOCKER_RESOURCE_GPU, value: '0'"),
     IN_ENV("DOCKER_RESOURCE_GPU")},
    {RULE_GPU_BYPASS, VARIABLE("name: NVIDIA_GDS, value: $(X)"), IN_ENV("NVIDIA_GDS")},
    {RULE_GPU_BYPASS,
     CONTAINER("volumeMounts: [{mountPath: run/x/../nvidia-container-devices/all}]"),
     IN_APP "volumeMounts[0].mountPath"},
    {RULE_GPU_BYPASS, "volumes: [{hostPath: {path: //dev/nvidia0}}]", "spec.volumes[0].hostPath"},
    {RULE_GPU_BYPASS, VARIABLE("name: " VISIBLE_DEVICES ", value: void")},
    {RULE_GPU_BYPASS, VARIABLE("name: NVIDIA_GDS, value: disabled")},
    {RULE_GPU_ENV_FROM, CONTAINER(GPUS(1) ", envFrom: [{}]"), IN_APP "envFrom[0]"},
    {RULE_GPU_ENV_FROM, CONTAINER(GPUS(1) ", envFrom: [{prefix: NVID}]"), IN_APP "envFrom[0]"},
    {RULE_GPU_ENV_FROM, CONTAINER(GPUS(1) ", envFrom: [{prefix: APP_}]")},
    {RULE_GPU_ENV_FROM, CONTAINER(GPUS(0) ", envFrom: [{}]")},
    {RULE_GPU_TOLERATION, "tolerations: [{key: nvidia.com/gpu}]", "spec.tolerations[0]"},
    {RULE_GPU_TOLERATION, "tolerations: [{operator: Exists}]", "spec.tolerations[0]"},
    {RULE_GPU_TOLERATION, "tolerations: [{operator: Exists, effect: NoExecute}, {key: spot}]"},
    {RULE_GPU_TOLERATION, "tolerations: [{operator: Exists}], " CONTAINER(GPUS(1))},
    {RULE_GPU_LIMIT, "containers: [{" GPUS(2) "}, {" GPUS(1) "}]", LIMITS},
    {RULE_GPU_LIMIT, "containers: [{" GPUS(8Ei) "}, {" GPUS(8Ei) "}]", LIMITS},
    {RULE_GPU_LIMIT, CONTAINER("resources: {requests: {nvidia.com/mig-1g.5gb: 3}}"), LIMITS},
    {RULE_GPU_LIMIT,
     "initContainers: [{restartPolicy: Always, " GPUS(1) "}, {" GPUS(2) "}]", LIMITS},
    {RULE_GPU_LIMIT, "initContainers: [{" GPUS(2) "}, {restartPolicy: Always, " GPUS(1) "}]"},
    {RULE_GPU_LIMIT, "initContainers: [{" GPUS(2) "}], " CONTAINER(GPUS(2))},
    {RULE_GPU_LIMIT, CONTAINER("resources: {limits: {nvidia.com/mig-7g.80gb: 1}}"), LIMITS},
    {RULE_GPU_LIMIT, "resourceClaims: [{name: a}, {name: b}]", "spec.resourceClaims"},
    {RULE_GPU_POOL, "nodeSelector: {model: h100}, " CONTAINER(GPUS(1)), POOL_FIELD},
    {RULE_GPU_POOL, "resourceClaims: [{name: a}]", POOL_FIELD},
    {RULE_GPU_POOL, "nodeSelector: {model: t4}, " CONTAINER(GPUS(1))},
    {RULE_GPU_POOL, "nodeSelector: {model: h100}"},
    {RULE_GPU_RUNTIME, CONTAINER(GPUS(1)), "spec.activeDeadlineSeconds"},
    {RULE_GPU_RUNTIME, "activeDeadlineSeconds: 5401, " CONTAINER(GPUS(1)), "spec.activeDeadlineSeconds"},
    {RULE_GPU_RUNTIME, "activeDeadlineSeconds: 5400, " CONTAINER(GPUS(1))},
    {RULE_GPU_RUNTIME, "activeDeadlineSeconds: 5401"},
    {RULE_GPU_RUNTIME, "activeDeadlineSeconds: 1, " A_YEARS_GRACE ", " CONTAINER(GPUS(1)),
     "spec.terminationGracePeriodSeconds"},
    {RULE_GPU_RUNTIME,
     "activeDeadlineSeconds: 1, " CONTAINER(GPUS(1) ", livenessProbe: {" A_YEARS_GRACE "}"),
     IN_APP "livenessProbe.terminationGracePeriodSeconds"},
    /* clang-format on */
};

static struct decision judge_alone(enum rule_id rule, const char *mode, json_t *pod)
{
    struct list modes = {0};
    for (enum rule_id each = 0; each < RULE_COUNT; each++)
        list_add(&modes, text_format("%s: %s", rule_names[each], each == rule ? mode : "ignore"));
    const struct policy *policy = policy_of(text_format(
        "{maxGPUsPerPod: 2, gpuLimits: {nvidia.com/mig-7g.*: 0}, maxClaimsPerPod: 1, "
        "gpuPool: {model: [t4]}, maxGPURuntime: 1h30m, maxPerGPU: {cpu: 4}, "
        "allowedImages: [a.example/*, docker.io/library/*], allowedPriorityClasses: [systematic], "
        "allowedTolerations: [spot], requiredLabels: {cost: {oneOf: [lab-*]}}, rules: {%s}}",
        text_join(&modes, ", ")));
    return verdict_on(policy, NOW, pod, NULL);
}

TEST(each_example_is_judged_as_listed)
{
    EACH_ROW (examples) {
        json_t *pod = pod_with(row->spec);
        if (row->metadata)
            json_object_set(pod, "metadata", value_of(row->metadata));
        struct decision decision = judge_alone(row->rule, "enforce", pod);
        const char *wanted =
            row->field ? text_format("%s %s", rule_names[row->rule], row->field) : "";
        const char *seen = violations_in(&decision);
        ck_assert_msg(text_is(seen, wanted), "%s gave: %s", row->spec, seen);
        ck_assert(decision.allowed != (row->field != NULL));
    }
}

TEST(every_rule_has_examples_both_ways)
{
    rule_set seen[2] = {0};
    EACH_ROW (examples)
        seen[row->field != NULL] |= RULE_BIT(row->rule);
    ck_assert(seen[0] == rule_set_named("*") && seen[1] == rule_set_named("*"));
}

TEST(only_enforce_refuses)
{
    for (enum mode mode = MODE_IGNORE; mode <= MODE_ENFORCE; mode++) {
        struct decision decision =
            judge_alone(RULE_HOST_NAMESPACES, mode_names[mode], pod_with("hostPID: true"));
        ck_assert(decision.allowed != (mode == MODE_ENFORCE));
        ck_assert_uint_eq(decision.violations.count, mode != MODE_IGNORE);
    }
}

TEST(an_update_is_judged_whole_only_if_it_runs_new_code)
{
#define OLD "containers: [{name: app, image: a, " PRIVILEGED "}]"
    static const char *const rows[][2] = {
        {OLD, ""},
        {OLD ", hostPID: true", "hostNamespaces spec.hostPID"},
        {"containers: [{name: app, image: b, " PRIVILEGED "}]",
         "privileged " IN_CONTEXT "privileged"},
        {OLD ", ephemeralContainers: [{name: debug}]", "privileged " IN_CONTEXT "privileged"},
    };
    const struct policy *policy = policy_of("rules: {baseline: enforce}");
    EACH_ROW (rows) {
        struct decision decision = verdict_on(policy, NOW, pod_with((*row)[0]), pod_with(OLD));
        ASSERT_TEXT(violations_in(&decision), (*row)[1]);
    }
}

TEST(with_hiding_a_new_container_must_be_hidden)
{
    const struct policy *policy =
        policy_of("{hideUnrequestedGPUs: true, rules: {gpuBypass: enforce}}");
    json_t *old = pod_with("");
    struct decision created = verdict_on(policy, NOW, old, NULL);
    ASSERT_TEXT(violations_in(&created), "gpuBypass " IN_APP "env");
    struct decision debugged =
        verdict_on(policy, NOW, pod_with("ephemeralContainers: [{name: debug}]"), old);
    ASSERT_TEXT(violations_in(&debugged), "gpuBypass spec.ephemeralContainers[0].env");
}
