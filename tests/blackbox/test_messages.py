"""A refusal leads its reader to the right field and the right remedy."""

import json
import re

import pytest
import yaml

from support import ROOT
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


@pytest.mark.parametrize("own, index", [
    (env(**{VISIBLE: "all"}), 0), (env(OWN="1", **{VISIBLE: "all"}), 1),
    (env(A="1", NVIDIA_DRIVER_CAPABILITIES="compute,utility", **{VISIBLE: "all"}), 2)], ids=str)
def test_a_fields_path_is_the_one_that_its_author_wrote(server, cli, own, index):
    manifest = pod(container("first"), container(gpus=1, env=own))
    field = f"spec.containers[1].env[{index}]"
    assert f"({field})" in server.admit(manifest).message
    assert f"(spec.template.{field})" in server.admit(workload("Job", manifest)).warnings[0]
    [result] = cli.results(cli.write("pod.yaml", manifest), policies=["default", "multi-tenant"])
    assert [each["field"] for each in result["violations"]] == [field]


@pytest.mark.parametrize("offset", ["0" * 200_000 + "1", "-0", "x"], ids=len)
def test_a_note_of_moved_variables_that_gpugate_cannot_have_written_is_ignored(server, offset):
    manifest = pod(container(env=env(OWN="1", **{VISIBLE: "all"})),
                   annotations={"gpugate.io/env-offsets": f"app={offset}"})
    assert "(spec.containers[0].env[1])" in server.validate(manifest).message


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


def test_the_adoption_guides_trial_covers_every_rule_that_refuses(cli):
    page = (ROOT / "docs" / "adoption.md").read_text()
    trial = yaml.safe_load(re.search(r"^# warn\.yaml\n(.*?)^```", page, re.M | re.S)[1])

    def enforced(*layers):
        done = cli("policy", "-o", "json", policies=["default", "multi-tenant", *layers])
        return [rule for rule, mode in json.loads(done.stdout)["policy"]["rules"].items()
                if mode == "enforce"]

    assert "privileged" in enforced() and enforced(trial) == []
