"""`gpugate check` foresees what a real API server does with the webhook: verdict and mutation."""

import json

import pytest

from cluster.gate import refusals
from cluster.objects import comparable, submit
from support.pods import ARM64, GPU, PRIVILEGED, container, pod
from support.policies import PRESETS
from support.process import run
from support.samples import SAMPLES, objects_in
from support.server import policy_flags

NAMESPACES = ("team", "nvidia", "training")
POLICIES = [*((preset,) for preset in PRESETS), ("default", "permissive", "multi-tenant")]

# The API server fills in or rewrites these before the webhook sees them. `check` reads them raw.
DEFAULTED = [
    pod(container(securityContext=PRIVILEGED), name="alias", serviceAccount="nvidia-deviceplugin"),
    pod(container(gpus=1), name="alias-kept", serviceAccount="trainer"),
    pod(container(gpus=1), name="alias-overruled", serviceAccountName="default",
        serviceAccount="trainer"),
    pod(container(gpus=1), name="empty-account", serviceAccountName="", runtimeClassName=None),
    pod(container(ports=[{"containerPort": 80, "hostPort": 0}]), name="ports", hostNetwork=True),
    pod(container(gpus=1, env=None, volumeMounts=None, securityContext=None), name="nulls",
        tolerations=None, volumes=None, initContainers=None, nodeSelector=ARM64),
    pod(container(gpus=1, securityContext={"privileged": None}), name="null-privileged",
        nodeSelector=ARM64),
    pod(container(gpus=1, env=[], volumeMounts=[], securityContext={}), name="empties",
        tolerations=[], volumes=[], annotations={}, nodeSelector=ARM64),
    pod(container(env=[{"name": "NVIDIA_VISIBLE_DEVICES", "value": None, "valueFrom": None}]),
        name="no-value"),
    pod(name="no-source", volumes=[{"name": "a"}, {"name": "b", "hostPath": None}]),
    pod(container(gpus=1), name="no-operator", tolerations=[{"key": GPU}]),
    *(pod(container(resources={"limits": {GPU: amount}}), name=f"quantity-{number}")
      for number, amount in enumerate([1, 1.0, "1000m", "+1", "01", "1e0", " 1", 0, "0e3", None])),
]


def as_pods(objects):
    """The pods among `objects`, and one for each workload's template."""
    return [found if found["kind"] == "Pod" else {
        "apiVersion": "v1", "kind": "Pod", "spec": found["spec"]["template"]["spec"],
        "metadata": {**found["spec"]["template"].get("metadata", {}), **found["metadata"]}}
        for found in objects if found["kind"] == "Pod" or "template" in found["spec"]]


@pytest.fixture
def assert_agreement(cluster, gate, gpugate, tmp_path):
    """With no webhook, what `check -o yaml` prints must be stored as the webhook's pod is."""
    def compare(policies, paths, namespaces):
        def check(namespace, output):
            done = run(gpugate, "check", *policy_flags(policies, tmp_path), "-n", namespace,
                       "--as", "tenant", "-o", output, *paths, check=False)
            assert done.returncode in (0, 1), done.stderr
            return done.stdout

        originals = as_pods(found for path in paths for found in objects_in(path.read_text()))
        gate.use(*policies)
        answers = {namespace: [submit(cluster, manifest, namespace) for manifest in originals]
                   for namespace in namespaces}
        gate.remove()
        assert {answer.ok for each in answers.values() for answer in each} == {True, False}

        for namespace in namespaces:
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

    return compare


@pytest.mark.parametrize("policies", POLICIES, ids="+".join)
def test_every_sample(assert_agreement, policies):
    assert_agreement(policies, sorted(SAMPLES.glob("*.yaml")), NAMESPACES)


def test_fields_that_the_api_server_fills_in(cluster, assert_agreement, tmp_path):
    for namespace in ("team", "nvidia"):
        cluster.namespace(namespace, accounts=["nvidia-deviceplugin", "trainer"])
    path = tmp_path / "defaulted.yaml"
    path.write_text("\n---\n".join(map(json.dumps, DEFAULTED)))
    assert_agreement(("default", "multi-tenant"), [path], ("team", "nvidia"))
