"""The group `restricted` beside grants and modes, and the addition restrictedDefaults.

cluster/test_pod_security.py compares the rules themselves with Pod Security admission.
"""

import pytest

from cluster.pod_security_pods import CONFINED
from support.pods import (ARM64, container, gpu_pod, host_path_pod, pod, privileged, with_spec,
                          workload)
from support.policies import grant, profile

UNSET = ["privilegeEscalation", "runAsNonRoot", "seccompRequired", "dropCapabilities"]
NFS = [{"name": "data", "nfs": {"server": "nfs.example", "path": "/"}}]
POLICY = {
    "rules": {"restricted": "enforce"},
    "tenants": [
        {"namespaces": ["warned"], "rules": {"restricted": "warn"}},
        {"namespaces": ["lifted"], "rules": {"restricted": "ignore"}},
        {"namespaces": ["as-root"], "rules": {"restricted": "enforce", "runAsNonRoot": "ignore"}},
        {"namespaces": ["five"], "rules": {"baseline": "ignore"}}],
    "profiles": [
        profile("defaults", {"labels": {"defaults": "yes"}, "containers": "all"},
                restrictedDefaults=True),
        profile("off", {"labels": {"defaults": "no"}, "containers": "all"},
                restrictedDefaults=False),
        profile("rdma", {"namespaces": ["team"], "labels": {"rdma": "yes"}},
                capabilities=["IPC_LOCK"], serviceAccountName="rdma",
                hostMounts=[{"path": "/dev/infiniband"}])],
    "grants": [grant("rdma", "capabilities", "hostPath", account="rdma",
                     capabilities=["IPC_LOCK", "CHOWN"], hostPaths=[{"path": "/dev/infiniband"}]),
               grant("agent", "privileged", account="agent", containers=["agent"]),
               grant("five", "volumeTypes", *UNSET, account="five")]}
DEFAULTS = {"defaults": "yes"}


@pytest.fixture
def server(webhook):
    return webhook("default", POLICY)


def confined(name="app", gpus=0, **context):
    return container(name, gpus, securityContext={**CONFINED, **context})


def adding(*names):
    return confined(capabilities={"drop": ["ALL"], "add": list(names)})


HOST_ROOT = pod(confined(), volumes=host_path_pod("/")["spec"]["volumes"])
UNCONFINED = pod(confined(seccompProfile={"type": "Unconfined"}))


def test_it_is_off_unless_set(webhook):
    outcome = webhook("default").admit(pod(volumes=NFS))
    assert (outcome.refusals, outcome.warnings) == ([], [])


@pytest.mark.parametrize("manifest, rule, remedy", [
    (pod(confined(), volumes=NFS), "volumeTypes", "persistentVolumeClaim"),
    (pod(confined(), volumes=[{"name": "new", "yetToBeInvented": {}}]), "volumeTypes", "csi"),
    (pod(confined(allowPrivilegeEscalation=None)), "privilegeEscalation", "false"),
    (pod(confined(runAsNonRoot=None)), "runAsNonRoot", "true"),
    (pod(confined(), securityContext={"runAsNonRoot": False}), "runAsNonRoot", "true"),
    (pod(confined(runAsUser=0)), "runAsNonRoot", "another user"),
    (pod(confined(seccompProfile=None)), "seccompRequired", "RuntimeDefault or Localhost"),
    (pod(confined(capabilities={"drop": ["all"]})), "dropCapabilities", "Drop ALL"),
    (pod(adding("CHOWN")), "dropCapabilities", "NET_BIND_SERVICE"),
    (HOST_ROOT, "hostPath", ""),
    (UNCONFINED, "seccomp", "RuntimeDefault or Localhost"),
    (pod(adding("SYS_ADMIN")), "capabilities", "Do not add")])
def test_one_fault_is_one_line_with_its_remedy(server, manifest, rule, remedy):
    outcome = server.admit(manifest)
    assert (outcome.refusals, outcome.warnings) == ([rule], [])
    assert remedy in outcome.message


def test_without_baseline_its_twins_still_refuse_what_it_would(server):
    assert [server.admit(each, "five").refusals
            for each in (HOST_ROOT, UNCONFINED, pod(adding("SYS_ADMIN")))] == [
        ["volumeTypes"], ["seccompRequired"], ["dropCapabilities"]]


def test_it_brings_baseline_with_it(webhook):
    server = webhook({"rules": {"restricted": "enforce"}})
    assert server.admit(pod(confined(), hostPID=True)).refusals == ["hostNamespaces"]


@pytest.mark.parametrize("namespace, warned", [("warned", UNSET), ("lifted", [])])
def test_a_milder_mode_does_not_open_the_node(server, namespace, warned):
    outcome = server.admit(pod(), namespace)
    assert outcome.allowed and [line.partition(":")[0] for line in outcome.warnings] == warned
    assert server.admit(HOST_ROOT, namespace).refusals == ["hostPath"]


def test_a_named_rule_wins_over_its_group(server):
    assert server.admit(pod(), "as-root").refusals == [
        rule for rule in UNSET if rule != "runAsNonRoot"]


@pytest.mark.parametrize("labels", [{}, DEFAULTS])
def test_a_tegra_pod_passes_under_its_grant(server, labels):
    outcome = server.admit(gpu_pod(nodeSelector=ARM64, labels=labels), "nvidia")
    assert (outcome.refusals, outcome.warnings) == ([], [])
    assert "tegra" in outcome.profiles and outcome.first["securityContext"] == {"privileged": True}


def test_a_privileged_container_excuses_only_itself(server):
    def refusals(*containers, **spec):
        return server.admit(pod(*containers, serviceAccountName="agent", **spec)).refusals

    assert refusals(privileged("agent"), confined()) == []
    assert refusals(privileged("agent"), container()) == UNSET
    assert refusals(container("agent")) == UNSET
    assert refusals(privileged("other")) == ["privileged", *UNSET]
    assert refusals(privileged("agent"), confined(), securityContext={"runAsUser": 0}) == [
        "runAsNonRoot"]


@pytest.mark.parametrize("manifest", [pod(confined(gpus=1), labels={"rdma": "yes"}),
                                      gpu_pod(labels={"rdma": "yes", **DEFAULTS})])
def test_an_rdma_pod_passes_under_its_grant(server, manifest):
    outcome = server.admit(manifest)
    assert (outcome.refusals, outcome.warnings) == ([], [])
    assert outcome.first["securityContext"]["capabilities"] == {"drop": ["ALL"],
                                                                "add": ["IPC_LOCK"]}


@pytest.mark.parametrize("manifest, account, rules", [
    (pod(adding("IPC_LOCK", "CHOWN")), "rdma", []),
    (pod(adding("IPC_LOCK", "SETUID")), "rdma", ["dropCapabilities"]),
    (pod(adding("IPC_LOCK", "SYS_ADMIN")), "rdma", ["capabilities"]),
    (pod(confined(capabilities={"add": ["IPC_LOCK"]})), "rdma", ["dropCapabilities"]),
    (pod(confined(), volumes=NFS), "rdma", ["volumeTypes"]),
    (HOST_ROOT, "rdma", ["hostPath"]),
    (pod(volumes=NFS), "five", []),
    (HOST_ROOT, "five", ["hostPath"]),
    (UNCONFINED, "five", ["seccomp"]),
    (pod(adding("SYS_ADMIN")), "five", ["capabilities"])])
def test_a_grant_excuses_no_more_than_it_names(server, manifest, account, rules):
    assert server.admit(with_spec(manifest, serviceAccountName=account)).refusals == rules


def test_the_defaults_let_a_plain_pod_pass_and_are_previewed(server):
    plain = pod(container("a"), container("b", gpus=1), labels=DEFAULTS, initContainers=[
        container("init"), container("sidecar", restartPolicy="Always")])
    outcome = server.admit(plain)
    assert (outcome.refusals, outcome.warnings) == ([], [])
    assert server.validate(workload("Deployment", plain)).warnings == []
    assert server.admit(pod(labels={"defaults": "no"})).refusals == UNSET


@pytest.mark.parametrize("key, value, rules", [
    ("runAsUser", 7, []), ("seccompProfile", {"type": "Localhost", "localhostProfile": "a"}, []),
    ("runAsUser", 0, ["runAsNonRoot"]), ("runAsNonRoot", False, ["runAsNonRoot"]),
    ("seccompProfile", {"type": "Unconfined"}, ["seccomp"])])
def test_the_defaults_override_nothing_on_the_container_or_the_pod(server, key, value, rules):
    own = server.admit(pod(container(securityContext={key: value}), labels=DEFAULTS))
    inherited = server.admit(pod(securityContext={key: value}, labels=DEFAULTS))
    assert own.first["securityContext"][key] == value
    assert key not in inherited.first["securityContext"]
    assert set(own.refusals) == set(inherited.refusals) == set(rules)


def test_a_pod_that_vouches_for_its_images_user_keeps_it(server):
    outcome = server.admit(pod(securityContext={"runAsNonRoot": True}, labels=DEFAULTS))
    assert outcome.allowed and "runAsUser" not in outcome.first["securityContext"]
