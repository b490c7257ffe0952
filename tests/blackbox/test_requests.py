"""What depends on the request around the pod: exemptions, updates and workloads."""

import pytest

from blackbox.baseline import BREAKING
from support.pods import (ARM64, VISIBLE, WORKLOADS, affinity, container, env, gpu_pod,
                          host_path_pod, pod, privileged, review, variables, with_spec, workload)

MIRROR = {"kubernetes.io/config.mirror": "0f1e"}
DEBUG = {"subResource": "ephemeralcontainers"}


@pytest.fixture
def server(webhook):
    return webhook("default", "permissive", {
        "exempt": {"namespaces": ["infra-*"], "groups": ["operators"],
                   "users": ["root", "system:serviceaccount:team:robot"]},
        "tenants": [{"namespaces": ["strict"], "hideUnrequestedGPUs": True,
                     "rules": {"baseline": "enforce", "gpuBypass": "enforce"}}]})


@pytest.mark.parametrize("sender, reason", [
    ({"namespace": "kube-system"}, 'namespace "kube-system"'),
    ({"namespace": "infra-a"}, 'namespace "infra-a"'),
    ({"user": "root"}, 'user "root"'),
    ({"groups": ["a", "operators"]}, 'group "operators"')])
def test_exempt_pods_are_neither_changed_nor_judged(server, sender, reason):
    outcome = server.admit(pod(privileged(gpus=1), hostPID=True), **sender)
    assert outcome.allowed and not outcome.changed and not outcome.warnings
    assert outcome.audit == {"exempt": reason}


@pytest.mark.parametrize("sender", [
    {"namespace": "kube-system2"}, {"namespace": "kube-system\0"}, {"user": "operators"},
    {"groups": ["root"]}, {"groups": ["system:masters"]}], ids=repr)
def test_near_misses_are_not_exempt(server, sender):
    manifest = pod(privileged(), serviceAccountName="robot")
    manifest["metadata"]["namespace"] = "kube-system"
    assert server.admit(manifest, **sender).refusals == ["privileged"]


@pytest.mark.parametrize("annotations, user, groups, allowed", [
    (MIRROR, "system:node:a", ["system:nodes"], True),
    (MIRROR, "system:node:a", [], False),
    (MIRROR, "tenant", ["system:nodes"], False),
    (None, "system:node:a", ["system:nodes"], False)])
def test_a_mirror_pod_is_never_changed_and_exempt_only_from_a_node(
        server, annotations, user, groups, allowed):
    outcome = server.admit(pod(privileged(gpus=1), annotations=annotations), user=user,
                           groups=groups)
    assert (outcome.allowed, outcome.changed) == (allowed, not annotations)


def test_a_dry_run_gets_the_same_answer(server):
    manifest = pod(privileged(gpus=1))
    dry = server.admit(manifest, dryRun=True)
    assert dry.changed and not dry.allowed and dry == server.admit(manifest, dryRun=False)


def test_labels_and_finalizers_of_an_old_offender_can_change(server):
    old = host_path_pod("/", annotations={"cdi.k8s.io/a": "b"}, initContainers=[
        privileged("init", gpus=1)])
    old["metadata"]["finalizers"] = ["example.com/hold"]
    new = with_spec(old, tolerations=[{"key": "a", "operator": "Exists"}])
    new["metadata"].update(finalizers=[], labels={"a": "b"})
    outcome = server.admit(new, "strict", old=old)
    assert outcome.allowed and not outcome.changed and not outcome.warnings


@pytest.mark.parametrize("change", [
    {"containers": [privileged(image="registry.example/app:2")]},
    {"initContainers": [container("init", image="registry.example/app:2")]},
    {"ephemeralContainers": [container("debug")]}], ids=lambda change: next(iter(change)))
def test_new_code_has_the_whole_pod_judged(server, change):
    old = pod(privileged(), initContainers=[container("init")])
    new = with_spec(old, **change)
    new["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    assert server.validate(new, old=old).refusals == ["privileged"]


def test_only_new_violations_count_otherwise(server):
    old = pod(privileged(), annotations={"cdi.k8s.io/a": "nvidia.com/gpu=0"})
    new = pod(privileged(), annotations={"cdi.k8s.io/a": "nvidia.com/gpu=all"})
    assert server.validate(new, "strict", old=old).refusals == ["gpuBypass"]


def test_a_privileged_debug_container_is_refused(server):
    outcome = server.admit(pod(ephemeralContainers=[privileged("debug")]), old=pod(), **DEBUG)
    assert outcome.refusals == ["privileged"]
    assert "spec.ephemeralContainers[0]" in outcome.message


def test_only_new_debug_containers_are_hidden(server):
    old = pod(container(gpus=1), container("older"), ephemeralContainers=[container("first")])
    new = with_spec(old, ephemeralContainers=[container("first"), container("second")])
    outcome = server.admit(new, "strict", old=old, **DEBUG)
    assert outcome.pod == with_spec(old, ephemeralContainers=[
        container("first"), container("second", env=env(**{VISIBLE: "void"}))])
    assert outcome.allowed
    assert server.validate(new, "strict", old=old, **DEBUG).refusals == ["gpuBypass"]
    assert variables(server.admit(new, old=old, **DEBUG).spec["ephemeralContainers"][1]) == {}


def test_delete_is_allowed(server):
    deletion = review(pod(), old=pod(privileged()), operation="DELETE", object=None)
    assert server.review("/validate", deletion)["allowed"]
    assert "patch" not in server.review("/mutate", deletion)


@pytest.mark.parametrize("kind", WORKLOADS)
def test_a_workload_is_warned_and_never_refused_or_changed(server, kind):
    manifest = workload(kind, pod(privileged(gpus=1), hostPID=True))
    for outcome in server.admit(manifest), server.admit(manifest, old=workload(kind, pod())):
        assert outcome.allowed and not outcome.changed and "patch" not in outcome.validation
        refusal, warning = outcome.warnings
        assert refusal.startswith('its pods will be refused: privileged: container "app"')
        assert "template.spec.containers[0].securityContext.privileged" in refusal
        assert warning.startswith("hostNamespaces: ")


def test_a_workload_is_judged_as_mutated(server):
    assert server.admit(workload("Job", pod(privileged(gpus=1))), "nvidia").warnings == []
    assert server.admit(workload("Job", pod(privileged())), "nvidia").warnings != []
    assert server.admit(workload("Job", pod()), "strict").warnings == []


def test_an_exempt_author_is_warned_since_a_controller_makes_the_pods(server):
    assert server.admit(workload("Job", pod(privileged())), user="root").warnings
    assert not server.admit(workload("Job", pod(privileged())), "kube-system").warnings


@pytest.mark.parametrize("kind, placement, matches", [
    ("Deployment", "affinity", True), ("DaemonSet", "affinity", False),
    ("DaemonSet", "nodeSelector", True)])
def test_a_daemon_sets_affinity_does_not_count(server, kind, placement, matches):
    value = ARM64 if placement == "nodeSelector" else affinity(
        [("kubernetes.io/arch", "In", ["arm64"])])
    manifest = workload(kind, gpu_pod(serviceAccountName="own", **{placement: value}))
    warnings = server.admit(manifest, "nvidia").warnings
    assert [text.partition(":")[0] for text in warnings] == ['profile "tegra" is skipped'] * matches


def test_a_malformed_workload_is_warned_of(server):
    outcome = server.admit(workload("Deployment", pod(containers="none")))
    assert outcome.allowed and "could not check" in outcome.warnings[0]


@pytest.mark.parametrize("count", [1, 12, 400])
@pytest.mark.parametrize("kind, namespace", [("Pod", "team"), ("CronJob", "strict")])
def test_warnings_fit_the_api_servers_limits(server, kind, namespace, count):
    manifest = pod(*[container(f"c{number}", securityContext={
        "capabilities": {"add": ["é\n\t" * 200]}}) for number in range(count)],
        securityContext=BREAKING["sysctls"][0]["spec"]["securityContext"])
    warnings = server.admit(manifest if kind == "Pod" else workload(kind, manifest),
                            namespace).warnings
    assert all(len(text) <= 256 and text.isprintable() for text in warnings)
    assert sum(map(len, warnings)) <= 4096
    assert any("sysctls" in text for text in warnings), "one rule crowded out another"
    assert len(warnings) == count + 1 or warnings[-1].startswith(
        f"and {count + 2 - len(warnings)} more")
