"""Under any platform preset alone, no tenant gets the node, another's GPU or another's place."""

import json

import pytest

from blackbox.baseline import BREAKING
from support.pods import (VISIBLE, VOID, container, env, gpu_pod, host_path_pod, pod, privileged,
                          with_spec, workload)
from support.policies import PRESETS, grant, profile

SOURCE = {"configMapRef": {"name": "settings"}}
SYSTEM_CLASSES = ["system-node-critical", "system-cluster-critical", "system-later"]
# For each rule: a pod that breaks it, and the rule's mode under `permissive`.
ROUTES = {
    "privileged": (pod(privileged()), "enforce"),
    **{rule: (manifests[0], "warn") for rule, manifests in BREAKING.items()},
    "priorityClass": (pod(priorityClassName=SYSTEM_CLASSES[0]), "warn"),
    "gpuBypass": (pod(container(env=env(**{VISIBLE: "all"}))), None),
    "gpuEnvFrom": (pod(container(gpus=1, envFrom=[SOURCE])), None)}


def modes(server):
    return {rule: server.admit(manifest).audit.get("violations", f"{rule}=").removeprefix(
        f"{rule}=") or None for rule, (manifest, _) in ROUTES.items()}


@pytest.mark.parametrize("preset", PRESETS)
def test_each_route_is_refused_and_permissive_opens_all_but_privilege(webhook, preset):
    assert modes(webhook(preset)) == dict.fromkeys(ROUTES, "enforce")
    assert modes(webhook(preset, "permissive")) == {
        rule: mode for rule, (_, mode) in ROUTES.items()}
    assert not webhook(preset, "permissive").admit(pod()).changed


@pytest.mark.parametrize("preset", PRESETS)
def test_root_on_the_node_without_the_word_privileged(webhook, preset):
    manifest = host_path_pod("/", hostPID=True)
    manifest["spec"]["containers"][0]["securityContext"] = {"capabilities": {"add": ["ALL"]}}
    assert webhook(preset).admit(manifest).refusals == [
        "hostNamespaces", "hostPath", "capabilities"]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_container_with_no_gpu_sees_none_whatever_its_sources_say(webhook, preset):
    """A variable under `env` wins over `envFrom` and over the image."""
    outcome = webhook(preset).admit(pod(
        container("gpu", gpus=1), container("sidecar", envFrom=[SOURCE]),
        initContainers=[container("init", env=env(A="1"))]))
    gpu, sidecar = outcome.spec["containers"]
    assert outcome.allowed and VOID not in gpu["env"]
    assert sidecar["env"][-1] == outcome.spec["initContainers"][0]["env"][-1] == VOID


@pytest.mark.parametrize("name", [*SYSTEM_CLASSES, "system", "batch-system-1", ""])
def test_a_system_priority_class_is_refused(webhook, name):
    outcome = webhook("default").admit(gpu_pod(priorityClassName=name))
    assert outcome.refusals == ["priorityClass"] * (name in SYSTEM_CLASSES)
    assert outcome.allowed or f'"{name}"' in outcome.message
    assert webhook("default").admit(pod(priorityClassName=name), "kube-system").allowed


def test_a_grant_may_name_its_priority_classes(webhook):
    server = webhook("default", {"grants": [
        grant("agent", "priorityClass", account="agent", priorityClasses=SYSTEM_CLASSES[:1]),
        grant("any", "priorityClass", account="any"),
        grant("none", "priorityClass", account="none", priorityClasses=[]),
        grant("baseline", "baseline", "privileged", account="baseline")]})
    assert {account: [server.admit(pod(priorityClassName=name, serviceAccountName=account)).allowed
                      for name in SYSTEM_CLASSES[:2]]
            for account in ("agent", "any", "none", "baseline")} == {
        "agent": [True, False], "any": [True, True], "none": [False, False],
        "baseline": [False, False]}


def test_a_profile_cannot_give_a_system_class_without_the_grant(webhook):
    server = webhook("default", {
        "profiles": [profile("urgent", {"namespaces": ["team"]},
                             priorityClassName=SYSTEM_CLASSES[0])],
        "grants": [grant("g", "priorityClass")]})
    outcome = server.admit(gpu_pod())
    assert outcome.allowed and outcome.audit["skipped"] == "urgent"
    assert server.admit(gpu_pod(serviceAccountName="trusted")).profiles == ["gpu", "urgent"]


def test_a_node_agents_author_is_told_of_the_grant(webhook):
    [warning] = webhook("default").admit(workload("DaemonSet", ROUTES["priorityClass"][0])).warnings
    assert warning.startswith("its pods will be refused: priorityClass: ") and "grant" in warning


@pytest.mark.parametrize("how", ["join", "yield", "replace"])
def test_a_files_entry_replaces_a_presets_whatever_combine_says(webhook, cli, how):
    site = {"grants": [grant("gpu-workloads", "hostPath", combine=how,
                             hostPaths=[{"path": "/dev/video0"}])],
            "profiles": [{**profile("gpu-account", {"namespaces": ["team"]},
                                    serviceAccountName="trusted"), "combine": how}]}
    server = webhook("default", site)

    def refusals(manifest, account="trusted", namespace="team"):
        return server.admit(with_spec(manifest, serviceAccountName=account), namespace).refusals

    assert refusals(host_path_pod("/dev/video0")) == []
    assert refusals(host_path_pod("/dev/nvmap")) == ["hostPath"]
    assert refusals(pod(privileged())) == ["privileged"]
    assert refusals(pod(privileged()), "nvidia-deviceplugin", "nvidia") == ["privileged"]
    assert [server.admit(gpu_pod(), name).account for name in ("team", "nvidia")] == [
        "trusted", "default"]
    found = json.loads(cli("lint", "-o", "json", policies=["default", site]).stdout)["warnings"]
    assert [each["check"] for each in found].count("combine-ignored") == 2


def test_a_later_preset_does_not_join_a_files_entry(webhook):
    site = {"grants": [grant("gpu-workloads", "hostPorts", combine="join")]}
    assert webhook(site, "default").admit(
        pod(privileged(), serviceAccountName="trusted")).refusals == ["privileged"]


def test_a_file_that_names_no_preset_gains_only_the_rule_on_priority(webhook):
    assert {rule for rule, mode in modes(webhook({})).items() if mode} == {
        "privileged", "priorityClass"}
    assert not webhook({}).admit(pod(container(gpus=1), container("sidecar"))).changed
