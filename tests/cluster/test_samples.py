"""Each file in tests/data/samples gets the outcome in its comment."""

import pytest

from cluster.gate import refusals, rules_in
from cluster.objects import submit
from support.pods import GPU_TOLERATION, VISIBLE, host_mounts, variables
from support.policies import TEGRA_MOUNTS
from support.process import wait_for
from support.samples import SAMPLES, sample


def assert_set_up_for_tegra(stored):
    [app] = stored["spec"]["containers"]
    assert stored["spec"]["serviceAccountName"] == "nvidia-deviceplugin"
    assert app["securityContext"] == {"privileged": True}
    assert "/usr/lib/aarch64-linux-gnu/tegra" in variables(app)["LD_LIBRARY_PATH"]
    assert host_mounts(stored["spec"]) == TEGRA_MOUNTS


def test_jetson_under_default(cluster, gate):
    gate.use("default")
    requesting, _, by_hand = sample("jetson")
    assert_set_up_for_tegra(submit(cluster, requesting, "nvidia").require())
    elsewhere = submit(cluster, requesting, "team").require()
    assert host_mounts(elsewhere["spec"]) == {}
    assert "securityContext" not in elsewhere["spec"]["containers"][0]
    assert elsewhere["spec"]["serviceAccountName"] == "default"
    assert "privileged" in rules_in(refusals(submit(cluster, by_hand, "nvidia")))


def test_distributed_training_under_default(cluster, gate):
    gate.use("default")
    assert ["privileged" in rules_in(refusals(submit(cluster, manifest, "training")))
            for manifest in sample("distributed-training")] == [False, True, True]


@pytest.mark.parametrize("preset", ["default", "openshift"])
def test_openshift_privileged(cluster, gate, preset):
    gate.use(preset)
    [manifest] = sample("openshift-privileged")
    stored = submit(cluster, manifest, "nvidia").require()
    assert stored["spec"]["serviceAccountName"] == "nvidia-deviceplugin"
    assert rules_in(refusals(submit(cluster, manifest, "team"))) == {"privileged", "gpuBypass"}


def test_jetson_under_jetson(cluster, gate):
    gate.use("jetson")
    _, no_device_plugin, by_hand = sample("jetson")
    assert_set_up_for_tegra(submit(cluster, no_device_plugin, "nvidia").require())
    answer = submit(cluster, by_hand, "nvidia")
    assert answer.require()["spec"]["serviceAccountName"] == "nvidia-deviceplugin"
    assert answer.warnings == []


def test_distributed_training_under_gke(cluster, gate):
    gate.use("gke")
    service, worker, server = (submit(cluster, manifest, "training").require()
                               for manifest in sample("distributed-training"))
    assert "annotations" not in service["metadata"]
    assert [each["spec"]["serviceAccountName"] for each in (worker, server)] == ["trainer"] * 2
    tolerated = {toleration["key"] for toleration in worker["spec"]["tolerations"]}
    assert "google.com/tpu" in tolerated and "nvidia.com/gpu" not in tolerated
    assert list(variables(worker["spec"]["containers"][0])) == ["TF_CONFIG", VISIBLE]


def test_kubeflow_step_under_gke(cluster, gate):
    gate.use("gke")
    [manifest] = sample("kubeflow-step")
    spec = submit(cluster, manifest, "kubeflow").require()["spec"]
    assert [each["name"] for each in spec["initContainers"] + spec["containers"]
            if VISIBLE not in variables(each)] == ["main"]
    assert spec["serviceAccountName"] == "pipeline-runner"
    assert [each for each in spec["tolerations"] if each["key"] == "nvidia.com/gpu"] == [
        *manifest["spec"]["tolerations"], GPU_TOLERATION]


def test_kops_accelerators_under_kops(cluster, gate):
    gate.use("kops")
    done = cluster.kubectl("apply", "-n", "team", "-f", SAMPLES / "kops-accelerators.yaml",
                           user="tenant")
    assert "Warning: resource alpha.kubernetes.io/nvidia-gpu was renamed" in done.stderr
    [stored] = wait_for(lambda: cluster.tenant.get(
        "/api/v1/namespaces/team/pods", labelSelector="job-name=old-style").require()["items"],
        "the Job's pod")
    assert stored["spec"]["containers"][0]["resources"] == {
        "limits": {"nvidia.com/gpu": "1"}, "requests": {"nvidia.com/gpu": "1"}}
    assert GPU_TOLERATION in stored["spec"]["tolerations"]
    assert stored["spec"]["runtimeClassName"] == "nvidia"
