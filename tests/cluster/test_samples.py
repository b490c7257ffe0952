"""Each file in tests/data/samples gets the outcome in its comment, and `check` foresees it."""

import json

import pytest
import yaml

from cluster.gate import refusals, rules_in
from cluster.objects import GPU_TOLERATION, TEGRA_MOUNTS, comparable, host_mounts, variables
from support import ROOT
from support.process import run, wait_for
from support.server import policy_flags

SAMPLES = ROOT / "tests/data/samples"
NAMESPACES = ("team", "nvidia", "training")
STANDALONE = sorted({path.stem for path in (ROOT / "policies").glob("*.yaml")
                     if not path.stem.endswith(".test")} - {"multi-tenant"})
POLICIES = [(preset, *layer) for preset in STANDALONE for layer in ((), ("multi-tenant",))]


def objects_in(text):
    return [found for found in yaml.safe_load_all(text) if found]


def sample(name):
    return objects_in((SAMPLES / f"{name}.yaml").read_text())


def as_pods(objects):
    """The pods among `objects`, and one for each workload's template."""
    return [found if found["kind"] == "Pod" else {
        "apiVersion": "v1", "kind": "Pod", "spec": found["spec"]["template"]["spec"],
        "metadata": {**found["spec"]["template"].get("metadata", {}), **found["metadata"]}}
        for found in objects if found["kind"] == "Pod" or "template" in found["spec"]]


def submit(cluster, manifest, namespace):
    return cluster.tenant.create(manifest, manifest["metadata"].get("namespace", namespace),
                                 dry_run=True)


def assert_set_up_for_tegra(stored):
    [app] = stored["spec"]["containers"]
    assert stored["spec"]["serviceAccountName"] == "nvidia-deviceplugin"
    assert app["securityContext"] == {"privileged": True}
    assert "/usr/lib/aarch64-linux-gnu/tegra" in variables(app)["LD_LIBRARY_PATH"]
    assert host_mounts(stored) == TEGRA_MOUNTS


def test_jetson_under_default(cluster, gate):
    gate.use("default")
    requesting, _, by_hand = sample("jetson")
    assert_set_up_for_tegra(submit(cluster, requesting, "nvidia").require())
    elsewhere = submit(cluster, requesting, "team").require()
    assert host_mounts(elsewhere) == {}
    assert "securityContext" not in elsewhere["spec"]["containers"][0]
    assert elsewhere["spec"]["serviceAccountName"] == "default"
    assert rules_in(refusals(submit(cluster, by_hand, "nvidia"))) == {"privileged"}


def test_distributed_training_under_default(cluster, gate):
    gate.use("default")
    assert [rules_in(refusals(submit(cluster, manifest, "training")))
            for manifest in sample("distributed-training")] == [
        set(), {"privileged"}, {"privileged"}]


@pytest.mark.parametrize("preset", ["default", "openshift"])
def test_openshift_privileged(cluster, gate, preset):
    gate.use(preset)
    [manifest] = sample("openshift-privileged")
    stored = submit(cluster, manifest, "nvidia").require()
    assert stored["spec"]["serviceAccountName"] == "nvidia-deviceplugin"
    assert rules_in(refusals(submit(cluster, manifest, "team"))) == {"privileged"}


def test_jetson_under_jetson(cluster, gate):
    gate.use("jetson")
    _, no_device_plugin, by_hand = sample("jetson")
    assert_set_up_for_tegra(submit(cluster, no_device_plugin, "nvidia").require())
    answer = submit(cluster, by_hand, "nvidia")
    assert answer.require()["spec"]["serviceAccountName"] == "nvidia-deviceplugin"
    [warning] = answer.warnings
    assert warning.startswith("hostPath: ") and "/ssd/data" in warning


def test_distributed_training_under_gke(cluster, gate):
    gate.use("gke")
    service, worker, server = (submit(cluster, manifest, "training").require()
                               for manifest in sample("distributed-training"))
    assert "annotations" not in service["metadata"]
    assert [each["spec"]["serviceAccountName"] for each in (worker, server)] == ["trainer"] * 2
    tolerated = {toleration["key"] for toleration in worker["spec"]["tolerations"]}
    assert "google.com/tpu" in tolerated and "nvidia.com/gpu" not in tolerated
    assert list(variables(worker["spec"]["containers"][0])) == ["TF_CONFIG"]


def test_kubeflow_step_under_gke(cluster, gate):
    gate.use("gke")
    [manifest] = sample("kubeflow-step")
    spec = submit(cluster, manifest, "kubeflow").require()["spec"]
    assert [each["name"] for each in spec["initContainers"] + spec["containers"]
            if variables(each)] == ["main"]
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


@pytest.mark.parametrize("policies", POLICIES, ids="+".join)
def test_check_agrees_with_the_webhook(cluster, gate, gpugate, tmp_path, policies):
    """With no webhook, what `check -o yaml` prints must be stored as the webhook's pod is."""
    paths = sorted(SAMPLES.glob("*.yaml"))
    originals = as_pods(found for path in paths for found in sample(path.stem))

    def check(namespace, output):
        done = run(gpugate, "check", *policy_flags(policies, tmp_path), "-n", namespace,
                   "--as", "tenant", "-o", output, *paths, check=False)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout

    gate.use(*policies)
    answers = {namespace: [submit(cluster, manifest, namespace) for manifest in originals]
               for namespace in NAMESPACES}
    gate.remove()
    assert {answer.ok for each in answers.values() for answer in each} == {True, False}

    for namespace in NAMESPACES:
        results = json.loads(check(namespace, "json"))["results"]
        printed = as_pods(objects_in(check(namespace, "yaml")))
        for answer, result, mutated in zip(answers[namespace], results, printed, strict=True):
            where = f"{result['name']} in {namespace}"
            assert result["allowed"] == answer.ok, where
            assert [f"{each['rule']}: {each['message']}" for each in result["violations"]
                    if each["mode"] == "enforce"] == refusals(answer), where
            assert result["warnings"] == answer.warnings, where
            if answer.ok:
                foreseen = submit(cluster, mutated, namespace).require()
                assert comparable(foreseen) == comparable(answer.body), where
