"""Grants narrowed to some host namespaces, ports, containers, variables or envFrom sources."""

import pytest

from support.pods import VISIBLE, container, env, host_path_pod, pod, privileged, with_spec
from support.policies import grant

LISTS = {"hostNamespaces": ["network"], "hostPorts": [22, "29500-29599"],
         "variables": ["NVIDIA_GDRCOPY"], "envFrom": ["metadata-grpc-configmap"]}
RULES = ["hostNamespaces", "hostPorts", "gpuBypass", "gpuEnvFrom"]
POLICY = {"rules": {"hostPath": "ignore"}, "grants": [
    grant("narrow", *RULES, account="narrow", owner="ml-platform", reason="RDMA", **LISTS),
    grant("wide", *RULES, account="wide"),
    grant("empty", *RULES, account="empty", **dict.fromkeys(LISTS, [])),
    grant("named", "privileged", "hostNamespaces", account="named", containers=["trainer*"]),
    grant("one-port", "hostPorts", account="pool", hostPorts=[22]),
    grant("one-container", "hostPorts", account="pool", containers=["ssh"])]}


@pytest.fixture
def server(webhook):
    return webhook("default", "multi-tenant", POLICY)


def listening(port, name="app"):
    return container(name, ports=[{"containerPort": port, "hostPort": port}])


def setting(**values):
    return pod(container(gpus=1, env=env(**values)))


def importing(kind, name):
    return pod(container(gpus=1, envFrom=[{kind: {"name": name}}]))


def admit(server, account, manifest):
    return server.admit(with_spec(manifest, serviceAccountName=account))


@pytest.mark.parametrize("rule, manifest, listed", [
    ("hostNamespaces", pod(hostNetwork=True), True),
    ("hostNamespaces", pod(hostPID=True), False),
    ("hostNamespaces", pod(hostIPC=True), False),
    *[("hostPorts", pod(listening(port)), port in (22, 29500, 29599))
      for port in (2, 22, 23, 220, 2950, 29499, 29500, 29599, 29600)],
    ("gpuBypass", setting(NVIDIA_GDRCOPY="enabled"), True),
    ("gpuBypass", setting(NVIDIA_GDS="enabled"), False),
    ("gpuBypass", setting(**{VISIBLE: "all"}), False),
    ("gpuBypass", pod(annotations={"cdi.k8s.io/NVIDIA_GDRCOPY": "NVIDIA_GDRCOPY"}), False),
    ("gpuBypass", host_path_pod("/dev/nvidia0"), False),
    ("gpuBypass", pod(container(volumeMounts=[
        {"name": "NVIDIA_GDRCOPY", "mountPath": "/run/nvidia-container-devices/all"}])), False),
    ("gpuEnvFrom", importing("configMapRef", "metadata-grpc-configmap"), True),
    ("gpuEnvFrom", importing("configMapRef", "metadata-grpc-configmap-2"), False),
    ("gpuEnvFrom", importing("secretRef", "other"), False),
])
def test_an_absent_list_allows_any_and_an_empty_one_none(server, rule, manifest, listed):
    assert [admit(server, account, manifest).refusals for account in ("wide", "narrow", "empty")
            ] == [[], [rule] * (not listed), [rule]]


def test_the_host_network_makes_every_container_port_a_host_port(server):
    def refusals(port):
        return admit(server, "narrow", pod(container(ports=[{"containerPort": port}]),
                                           hostNetwork=True)).refusals

    assert (refusals(29500), refusals(80)) == ([], ["hostPorts"])


def test_a_granted_variable_does_not_undo_hiding(server):
    manifest = pod(container(env=env(NVIDIA_GDRCOPY="enabled")), serviceAccountName="narrow")
    assert server.validate(manifest).refusals == ["gpuBypass"]
    assert server.admit(manifest).first["env"][-1] == {"name": VISIBLE, "value": "void"}


@pytest.mark.parametrize("manifest, refusals", [
    (pod(privileged("trainer"), container("logs")), []),
    (pod(privileged("trainer-1"), privileged("logs")), ["privileged"]),
    (pod(privileged("my-trainer")), ["privileged"]),
    (pod(container("trainer"), hostPID=True), []),
    (pod(container("trainer"), container("logs"), hostPID=True), ["hostNamespaces"]),
    (pod(container("trainer"), initContainers=[container("i")], hostPID=True), ["hostNamespaces"])])
def test_containers_are_matched_as_images_are(server, manifest, refusals):
    assert admit(server, "named", manifest).refusals == refusals


def test_they_do_not_pool_their_parts(server):
    assert [admit(server, "pool", pod(listening(port, name))).allowed
            for port, name in ((22, "app"), (80, "ssh"), (80, "app"))] == [True, True, False]


def test_a_refusal_names_the_grant_that_came_close(server):
    assert 'grant "narrow"' in admit(server, "narrow", pod(hostPID=True)).message


@pytest.mark.parametrize("fields", [
    {"hostNamespaces": ["net"]}, {"hostPorts": [0]}, {"hostPorts": [65536]}, {"hostPorts": ["9-1"]},
    {"hostPorts": ["1-"]}, {"hostPorts": ["http"]}, {"variables": None}, {"envFrom": "a"}], ids=str)
def test_a_bad_list_does_not_load(cli, fields):
    assert "policy-0.yaml:1: " in cli.error(
        "policy", policies=[{"grants": [grant("g", *RULES, **fields)]}])
