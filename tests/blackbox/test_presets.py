"""Each preset, and the outcome that each sample's comment states."""

import json

import pytest

from blackbox.baseline import BREAKING
from support import ROOT
from support.pods import (ARM64, DRIVER_CAPABILITIES, GPU, GPU_TOLERATION, VISIBLE, VOID, affinity,
                          container, gpu_pod, hidden, host_mounts, pod, privileged, variables)
from support.policies import PRESETS, TEGRA_MOUNTS
from support.samples import DATA, sample
from support.server import patched

ACCOUNT = "nvidia-deviceplugin"
CAPABILITIES = {"NVIDIA_DRIVER_CAPABILITIES": DRIVER_CAPABILITIES}
UNSEEING = {VISIBLE: "void"}


def assert_is_tegra(outcome):
    assert outcome.allowed and not outcome.warnings
    assert outcome.account == ACCOUNT
    assert outcome.first["securityContext"] == {"privileged": True}
    assert "/usr/lib/aarch64-linux-gnu/tegra" in variables(outcome.first)["LD_LIBRARY_PATH"]
    assert host_mounts(outcome.spec, outcome.first) == TEGRA_MOUNTS


@pytest.mark.parametrize("preset", PRESETS)
def test_what_every_preset_has(webhook, preset):
    server = webhook(preset)
    outcome = server.admit(gpu_pod(nodeSelector=ARM64))
    assert variables(outcome.first) == CAPABILITIES
    assert outcome.spec["tolerations"] == [GPU_TOLERATION]
    assert outcome.account == "default" and "volumes" not in outcome.spec
    assert server.admit(pod()).spec == hidden(pod())["spec"]
    assert server.admit(pod(privileged(), serviceAccountName=ACCOUNT)).refusals == ["privileged"]
    for rule, manifests in BREAKING.items():
        assert server.admit(manifests[0]).audit == {"violations": f"{rule}=enforce"}
    for namespace in "kube-system", "kube-node-lease", "gpu-operator", "nvidia-gpu-operator":
        outcome = server.admit(pod(privileged(gpus=1)), namespace)
        assert outcome.allowed and not outcome.changed


@pytest.mark.parametrize("preset, namespace, fields, profiles", [
    ("default", "nvidia", {"nodeSelector": ARM64}, ["gpu-account", "tegra"]),
    ("openshift", "nvidia", {"labels": {"gpugate.io/privileged": "true"}},
     ["gpu-account", "privileged"]),
    ("gke", "training", {"labels": {"gpugate.io/library-path": "true"}},
     ["library-path", "training-account"]),
    ("kops", "team", {}, ["nvidia-runtime"]),
    *[("jetson", "nvidia", {"nodeSelector": {"gpugate.io/jetpack": version}}, ["gpu-account", name])
      for version, name in (("4", "tegra"), ("5", "jetpack-5"), ("6", "jetpack-6"))]])
def test_a_presets_grants_cover_its_profiles_under_multi_tenant(
        webhook, preset, namespace, fields, profiles):
    outcome = webhook(preset, "multi-tenant").admit(
        pod(container(gpus=1), container("sidecar"), **fields), namespace)
    assert outcome.profiles == ["gpu", *profiles]
    assert outcome.allowed and not outcome.warnings
    assert variables(outcome.spec["containers"][1])[VISIBLE] == "void"


def test_no_policy_means_default(webhook):
    manifest = gpu_pod(nodeSelector=ARM64)
    assert_is_tegra(webhook().admit(manifest, "nvidia"))
    assert webhook().admit(manifest, "nvidia") == webhook("default").admit(manifest, "nvidia")
    assert not webhook().admit(hidden(pod(nodeSelector=ARM64)), "nvidia").changed


def test_a_site_file_names_its_own_trusted_namespaces(webhook):
    server = webhook("default", {"namespaceSets": {"trusted": ["robots"]}})
    assert_is_tegra(server.admit(gpu_pod(nodeSelector=ARM64), "robots"))
    assert server.admit(gpu_pod(nodeSelector=ARM64), "nvidia").profiles == ["gpu"]


@pytest.mark.parametrize("preset, sender", [
    ("openshift", {"namespace": "openshift"}), ("openshift", {"namespace": "openshift-dns"}),
    ("openshift", {"user": "system:serviceaccount:openshift-infra:build-controller"}),
    ("gke", {"namespace": "gke-managed-cim"}), ("gke", {"namespace": "gmp-system"})])
def test_platforms_are_exempt(webhook, preset, sender):
    assert webhook(preset).admit(pod(privileged()), **sender).allowed
    assert not webhook("default").admit(pod(privileged()), **sender).allowed


@pytest.mark.parametrize("version, directory", [("5", "tegra"), ("6", "nvidia")])
def test_later_jetpacks_get_no_device_mounts(webhook, version, directory):
    outcome = webhook("jetson").admit(pod(nodeSelector={"gpugate.io/jetpack": version}), "nvidia")
    assert outcome.first["securityContext"] == {"privileged": True}
    assert host_mounts(outcome.spec, outcome.first) == {
        f"/usr/lib/aarch64-linux-gnu/{directory}": True}


def test_jetson_replaces_the_default_presets_tegra(webhook):
    outcome = webhook("default", "jetson").admit(gpu_pod(nodeSelector=ARM64), "nvidia")
    assert outcome.profiles == ["gpu", "gpu-account"]


def test_the_recorded_openshift_review(webhook):
    server = webhook("openshift")
    recorded = json.loads((DATA / "reviews" / "openshift-gpu-pod.json").read_text())
    request = recorded["request"]
    request["namespace"] = "nvidia"
    request["object"]["metadata"].setdefault("labels", {})["gpugate.io/privileged"] = "true"
    request["object"] = patched(request["object"], server.review("/mutate", recorded))
    spec = request["object"]["spec"]
    assert spec["serviceAccountName"] == spec["serviceAccount"] == ACCOUNT
    assert spec["containers"][0]["securityContext"] == {
        "privileged": True, "capabilities": {"drop": ["ALL"]}}
    assert variables(spec["containers"][0]).items() >= {
        VISIBLE: "all", "NVIDIA_REQUIRE_CUDA": "cuda>=9.0"}.items()
    assert server.review("/validate", recorded)["allowed"]


def test_sample_jetson(webhook):
    plain, no_plugin, by_hand = sample("jetson")
    assert_is_tegra(webhook("default").admit(plain, "nvidia"))
    elsewhere = webhook("default").admit(plain)
    assert elsewhere.spec["volumes"] == plain["spec"]["volumes"]
    assert "securityContext" not in elsewhere.first

    assert_is_tegra(webhook("jetson").admit(no_plugin, "nvidia"))

    outcome = webhook("jetson").admit(by_hand, "nvidia")
    assert outcome.allowed and outcome.account == ACCOUNT and not outcome.warnings
    assert "privileged" in webhook("default").admit(by_hand, "nvidia").refusals


def test_sample_distributed_training(webhook):
    _, worker, server = sample("distributed-training")
    tpu = {"key": "google.com/tpu", "operator": "Exists", "effect": "NoSchedule"}
    for manifest, added in (worker, {"tolerations": [tpu]}), (server, {}):
        assert webhook("default").admit(manifest, "training").refusals[0] == "privileged"
        outcome = webhook("gke").admit(manifest, "training")
        assert outcome.allowed and not outcome.warnings
        [own] = manifest["spec"]["containers"]
        assert outcome.spec == {**manifest["spec"], "serviceAccountName": "trainer", **added,
                                "containers": [{**own, "env": [*own.get("env", []), VOID]}]}


def test_sample_kops_accelerators(webhook):
    job, = sample("kops-accelerators")
    outcome = webhook("kops").admit(pod(**job["spec"]["template"]["spec"]))
    assert outcome.first["resources"] == {"limits": {GPU: 1}}
    assert outcome.spec["tolerations"] == [GPU_TOLERATION]
    assert outcome.spec["runtimeClassName"] == "nvidia"
    assert ["renamed" in text for text in outcome.warnings] == [True]
    assert webhook("kops").admit(job).warnings == outcome.warnings


def test_sample_kubeflow_step(webhook):
    step, = sample("kubeflow-step")
    outcome = webhook("gke").admit(step, "kubeflow")
    spec = outcome.spec
    assert outcome.allowed and not outcome.warnings
    assert [variables(each) for each in spec["initContainers"] + spec["containers"]] == [
        UNSEEING, UNSEEING, CAPABILITIES]
    assert spec["serviceAccountName"] == "pipeline-runner"
    assert spec["tolerations"] == step["spec"]["tolerations"] + [GPU_TOLERATION]


@pytest.mark.parametrize("preset", ["default", "openshift"])
def test_sample_openshift_privileged(webhook, preset):
    manifest, = sample("openshift-privileged")
    outcome = webhook(preset).admit(manifest, "nvidia")
    assert outcome.allowed and outcome.account == ACCOUNT
    assert webhook(preset).admit(manifest).refusals == ["privileged", "gpuBypass"]


@pytest.mark.parametrize("label", [
    "cloud.google.com/gke-accelerator", "karpenter.k8s.aws/instance-gpu-name",
    "eks.amazonaws.com/instance-gpu-name", "karpenter.azure.com/sku-gpu-name",
    "nvidia.com/gpu.product"])
def test_an_arm64_gpu_server_is_not_taken_for_a_jetson(webhook, label):
    for spec in ({"nodeSelector": {**ARM64, label: "gb200"}},
                 {"nodeSelector": ARM64, "affinity": affinity([(label, "In", ["gb200"])])}):
        outcome = webhook("default").admit(gpu_pod(**spec), "nvidia")
        assert outcome.profiles == ["gpu", "gpu-account"]
        assert "volumes" not in outcome.spec and "securityContext" not in outcome.first


@pytest.mark.parametrize("preset, selector", [
    ("default", ARM64), *[("jetson", {"gpugate.io/jetpack": version}) for version in "456"]])
def test_a_jetson_with_the_nvidia_runtime_gets_no_mount(webhook, preset, selector):
    server = webhook(preset)
    mounts = host_mounts(server.admit(gpu_pod(nodeSelector=selector), "nvidia").spec)
    assert {read_only for path, read_only in mounts.items() if path.startswith("/usr/")} == {True}
    outcome = server.admit(gpu_pod(nodeSelector={**selector, "gpugate.io/nvidia-runtime": "true"}),
                           "nvidia")
    assert outcome.allowed and "volumes" not in outcome.spec
    assert "securityContext" not in outcome.first


def test_a_trusted_jetson_pod_for_the_nvidia_runtime_needs_no_request(webhook):
    manifest = pod(nodeSelector={"gpugate.io/jetpack": "6", "gpugate.io/nvidia-runtime": "true"})
    trusted, other = (webhook("jetson").admit(manifest, name) for name in ("nvidia", "team"))
    assert trusted.allowed and variables(trusted.first) == {VISIBLE: "all"}
    assert variables(other.first) == UNSEEING


def test_kubeflow_pipelines_is_granted_its_one_source(webhook):
    def refusals(source, namespace="kubeflow", account="pipeline-runner"):
        return webhook("gke").admit(pod(
            container(gpus=1, envFrom=[{"configMapRef": {"name": source}}]),
            serviceAccountName=account), namespace).refusals

    assert refusals("metadata-grpc-configmap") == []
    assert (refusals("other") == refusals("metadata-grpc-configmap", namespace="team")
            == refusals("metadata-grpc-configmap", account="other") == ["gpuEnvFrom"])


@pytest.mark.parametrize("preset", [path.stem for path in sorted(ROOT.glob("policies/*.yaml"))])
def test_lint_finds_in_a_preset_only_what_the_manual_says_of_it(cli, preset):
    policies = [preset] if preset in PRESETS else ["default", preset]
    documented = {**dict.fromkeys(["gke", "openshift", "openshift-platform"],
                                  ["wildcard-namespace"]),
                  "kai": ["editable-share"]}.get(preset, [])
    done = cli("lint", "--strict", "-o", "json", policies=policies, status=len(documented))
    assert [each["check"] for each in json.loads(done.stdout)["warnings"]] == documented
