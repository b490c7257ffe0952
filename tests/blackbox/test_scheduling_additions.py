"""The additions labels, annotations, schedulerName, priorityClassName and capabilities."""

import pytest

from support.pods import container, gpu_pod, pod
from support.policies import grant, profile

TEAM = {"namespaces": ["team"]}
QUEUE, EVICT = "kai.scheduler/queue", "cluster-autoscaler.kubernetes.io/safe-to-evict"
POLICY = {"profiles": [
    profile("first", labels={QUEUE: "first"}, annotations={EVICT: "false"},
            schedulerName="kai-scheduler", priorityClassName="gpu-batch"),
    profile("second", labels={QUEUE: "second", "more": "1"}, annotations={EVICT: "second"},
            schedulerName="second", priorityClassName="second"),
    profile("rdma", TEAM, capabilities=["IPC_LOCK"])],
    "grants": [grant("rdma", "capabilities", capabilities=["IPC_LOCK"]),
               grant("other", "capabilities", account="other", capabilities=["NET_RAW"])]}


@pytest.fixture
def server(webhook):
    return webhook(POLICY)


@pytest.mark.parametrize("own", [{}, {"schedulerName": "default-scheduler", "priority": 0,
                                      "preemptionPolicy": "PreemptLowerPriority"}],
                         ids=["as written", "as the API server sends it"])
def test_the_first_profile_wins(server, own):
    outcome = server.admit(gpu_pod(**own), "other")
    assert outcome.pod["metadata"]["labels"] == {QUEUE: "first", "more": "1"}
    assert outcome.unrecorded == {EVICT: "false", "gpugate.io/profiles": "first,second"}
    assert outcome.spec == gpu_pod(schedulerName="kai-scheduler",
                                   priorityClassName="gpu-batch")["spec"]


def test_the_pods_own_values_win(server):
    manifest = gpu_pod(labels={QUEUE: "", "more": "own"}, annotations={EVICT: "true"},
                       schedulerName="own", priorityClassName="own", priority=7)
    assert not server.admit(manifest, "other").changed


@pytest.mark.parametrize("own, result", [
    (None, {"add": ["IPC_LOCK"]}),
    ({"add": ["CHOWN"], "drop": ["ALL"]}, {"add": ["CHOWN", "IPC_LOCK"], "drop": ["ALL"]}),
    ({"add": ["IPC_LOCK"]}, {"add": ["IPC_LOCK"]})], ids=str)
def test_a_capability_joins_the_containers_own(server, own, result):
    outcome = server.admit(pod(container(gpus=1, securityContext={"capabilities": own}),
                               container("logs"), serviceAccountName="trusted"))
    assert outcome.first["securityContext"] == {"capabilities": result}
    assert outcome.spec["containers"][1] == container("logs")


@pytest.mark.parametrize("account", ["default", "other"])
def test_a_capability_needs_its_grant_though_the_rule_is_ignored(server, account):
    outcome = server.admit(gpu_pod(serviceAccountName=account))
    assert outcome.audit["skipped"] == "rdma" and "securityContext" not in outcome.first
    assert "IPC_LOCK" in outcome.warnings[0]


@pytest.mark.parametrize("key, value", [
    ("cdi.k8s.io/a", "nvidia.com/gpu=all"),
    ("container.apparmor.security.beta.kubernetes.io/app", "unconfined")])
def test_an_annotation_that_breaks_a_rule_cannot_skip_its_grant(webhook, key, value):
    outcome = webhook("default", "multi-tenant", {
        "profiles": [profile("p", TEAM, annotations={key: value})]}).admit(gpu_pod())
    assert outcome.allowed and outcome.audit["skipped"] == "p" and key not in outcome.annotations


@pytest.mark.parametrize("profiles, cause", [
    ([profile("a", labels={"queue": "x"}), profile("b", {"labels": {"queue": "*"}})], "queue"),
    ([profile("b", {"labels": {"queue": "x"}}), profile("a", labels={"queue": "x"})], "queue"),
    ([profile("a", capabilities=["IPC_LOCK"])], "match.namespaces"),
    *[([profile("a", TEAM, annotations={key: "x"})], key) for key in (
        "gpugate.io/skip-profiles", "gpugate.io/keep-image-env", "gpugate.io/profiles",
        "gpugate.io/added", "kubernetes.io/config.mirror")],
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_policy_that_could_not_keep_the_promises_does_not_load(cli, profiles, cause):
    assert cause in cli.error("policy", policies=[{"profiles": profiles}])
