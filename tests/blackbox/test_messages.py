"""A refusal leads its reader to the right field and the right remedy."""

import re

import pytest

from support.pods import (VISIBLE, container, env, gpu_pod, host_path_pod, limited, pod, privileged,
                          workload)
from support.policies import profile

ADVICE = "request nvidia.com/gpu"


@pytest.fixture
def server(webhook):
    return webhook("default", "multi-tenant", {
        "maxGPUsPerPod": 2, "helpText": "See the wiki.",
        "profiles": [profile("more", env=env(A="1", B="2", LAST="$(A)"))]})


@pytest.mark.parametrize("manifest, words", [
    (pod(container("web"), privileged("tool")), ["privileged", '"tool"']),
    (pod(initContainers=[container("setup", env=env(**{VISIBLE: "all"}))]),
     ["gpuBypass", '"setup"']),
    (host_path_pod("/etc"), ["hostPath", '"app"']),
    (pod(hostPID=True), ["hostNamespaces"]),
    (pod(privileged("tool", gpus=3), hostPID=True), ["privileged", '"tool"']),
], ids=lambda value: value[0] if isinstance(value, list) else "")
def test_the_first_line_is_enough_for_kubectl_get_events(server, manifest, words):
    first = server.admit(manifest).message.splitlines()[0]
    assert [word for word in words if word not in first] == []


@pytest.mark.parametrize("own", [env(**{VISIBLE: "all"}), env(OWN="1", **{VISIBLE: "all"})],
                         ids=str)
def test_a_variable_is_named_since_additions_move_it(server, cli, own):
    manifest = pod(container("first"), container(gpus=1, env=own))
    field = f'spec.containers[1].env["{VISIBLE}"]'
    outcome = server.admit(manifest)
    assert f"({field})" in outcome.message
    assert f"(spec.template.{field})" in server.admit(workload("Job", manifest)).warnings[0]
    for written in manifest, outcome.pod:
        [result] = cli.results(cli.write("pod.yaml", written))
        assert [each["field"] for each in result["violations"]] == [field]


def test_a_container_without_a_gpu_is_told_to_request_one(server):
    assert ADVICE in server.admit(pod(container(env=env(**{VISIBLE: "all"})))).message


@pytest.mark.parametrize("manifest", [
    pod(container(gpus=1, env=env(**{VISIBLE: "all"}))),
    pod(limited("app", {"nvidia.com/mig-1g.5gb": "1"}, env=env(**{VISIBLE: "all"}))),
    pod(container(env=env(NVIDIA_GDRCOPY="enabled"))),
    pod(container(env=env(NVIDIA_MIG_MONITOR_DEVICES="all"))),
    pod(container(gpus=1, env=env(NVIDIA_IMEX_CHANNELS="0"))),
    gpu_pod(annotations={"cdi.k8s.io/a": "nvidia.com/gpu=all"}),
    pod(container(gpus=1), ephemeralContainers=[container("debug", env=env(**{VISIBLE: "all"}))]),
], ids=["has one", "has a slice", "GDRCOPY", "MIG monitoring", "IMEX", "annotation", "debugging"])
def test_that_is_not_advised_where_it_would_not_help(server, manifest):
    outcome = server.admit(manifest)
    assert outcome.refusals == ["gpuBypass"] and ADVICE not in outcome.message.lower()


@pytest.mark.parametrize("text, guess", [
    ("gpuPools: {}", "gpuPool"), ("rules: {gpuRuntme: warn}", "gpuRuntime"),
    ("quotas: {}", None), ("rules: {network: warn}", None), ("rules: {privileged: deny}", None)])
def test_only_a_near_spelling_is_guessed(cli, text, guess):
    line = cli.error("policy", "-p", cli.write("site.yaml", text))
    assert re.findall(r'did you mean "(.*)"', line) == [guess] * bool(guess)
