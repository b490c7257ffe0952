"""The record of additions on a real API server, beside other webhooks and under kubectl."""

import copy
import json

import pytest

from cluster.objects import comparable
from cluster.stand_in import stand_in
from support.pods import (ADDED, PRODUCT, VISIBLE, affinity, container, env, pod, pod_path,
                          variables)
from support.policies import grant, profile
from support.process import eventually

TAGGED = ["registry.example/app:*"]
PINNED = "registry.example/app@sha256:" + "0" * 64
POLICY = {
    "tenants": [{"namespaces": ["first"], "gpuPool": {PRODUCT: ["T4"]}, "maxGPURuntime": "8h"},
                {"namespaces": ["second"], "gpuPool": {PRODUCT: ["L4"]}, "maxGPURuntime": "1h"}],
    "profiles": [profile(
        "rdma", {"namespaces": ["first"], "images": TAGGED}, capabilities=["IPC_LOCK"],
        env=env(FIRST="1", EMPTY="", LAST="$(OWN)") + [
            {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        serviceAccountName="trusted", sharedMemory="1024Mi", labels={"queue": "first"},
        hostMounts=[{"path": "/opt/lib", "readOnly": False}], priorityClassName="recorded",
        schedulerName="batch", runtimeClassName="nvidia",
        tolerations=[{"key": "rdma", "value": "", "operator": "Equal"}])],
    "grants": [grant("rdma", "capabilities", "hostPath", namespace="first", images=TAGGED)]}
AUTHORED = pod(container(gpus=1, env=env(OWN="1", ALSO="2")), container("sidecar"),
               affinity=affinity([("zone", "In", ["a"])]))


@pytest.fixture(scope="module", autouse=True)
def serving(cluster, gate):
    cluster.namespace("first", accounts=["trusted"])
    for name in "second", "third":
        # The API server looks for a pod's account before any webhook sees the pod.
        cluster.namespace(name, accounts=["trusted"])
    cluster.admin.create({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
                          "metadata": {"name": "recorded"}, "value": 7}).require()
    eventually(lambda: cluster.admin.create(pod(priorityClassName="recorded"), "first", True).ok,
               True)
    gate.use("default", POLICY)


def named(name, manifest=AUTHORED):
    return {**manifest, "metadata": {"name": name}}


def tried(cluster, manifest, namespace="first"):
    return comparable(cluster.tenant.create(manifest, namespace, dry_run=True).require())


def backed_up(stored):
    """As a backup tool keeps it: without what the cluster filled in for that one object."""
    return {**stored, "status": {}, "metadata": {
        key: value for key, value in stored["metadata"].items()
        if key in ("name", "labels", "annotations")}}


@pytest.mark.parametrize("namespace", ["first", "second", "third"])
def test_a_restored_pod_is_the_one_that_its_manifest_would_give(cluster, namespace):
    stored = cluster.tenant.create(AUTHORED, "first", dry_run=True).require()
    assert "IPC_LOCK" in json.dumps(stored["spec"]) and stored["spec"]["priority"] == 7
    assert tried(cluster, backed_up(stored), namespace) == tried(cluster, AUTHORED, namespace)


def sort_variables(manifest):
    for each in manifest["spec"]["containers"]:
        each.get("env", []).sort(key=lambda variable: variable["name"])


def sort_and_pin(manifest):
    sort_variables(manifest)
    for each in manifest["spec"]["containers"]:
        each["image"] = PINNED


def sorted_parts(parts):
    sort_variables(parts)
    return parts


@pytest.mark.parametrize("again", ["Never", "IfNeeded"])
@pytest.mark.parametrize("order", ["a-before", "z-after"])
def test_beside_a_webhook_that_sorts_variables_and_pins_images(cluster, gpugate, tmp_path, order,
                                                               again):
    by_hand = copy.deepcopy(AUTHORED)
    sort_and_pin(by_hand)
    expected = sorted_parts(tried(cluster, by_hand))
    with stand_in(cluster, gpugate, tmp_path, order, sort_and_pin, reinvocationPolicy=again):
        seen = sorted_parts(tried(cluster, AUTHORED))
    # The API server does not fill these in again after the last call. Unset means the same.
    seen["spec"] = {"priority": 0, "preemptionPolicy": "PreemptLowerPriority", **seen["spec"]}
    assert seen == expected
    assert "IPC_LOCK" not in json.dumps(expected)


def test_between_two_that_only_sort_nothing_is_lost_or_doubled(cluster, gpugate, tmp_path):
    expected = sorted_parts(tried(cluster, AUTHORED))
    with stand_in(cluster, gpugate, tmp_path / "a", "a-before", sort_variables), \
            stand_in(cluster, gpugate, tmp_path / "z", "z-after", sort_variables):
        assert sorted_parts(tried(cluster, AUTHORED)) == expected


def test_kubectl_debug_copies_a_pod_with_another_image(cluster):
    cluster.tenant.create(named("original"), "first").require()
    cluster.kubectl("debug", "-n", "first", "original", "--copy-to=copy", "--keep-annotations",
                    "--container=shell", "--image=registry.example/shell:1", "--profile=baseline",
                    "--set-image=app=registry.example/shell:1", user="tenant")
    spec = cluster.tenant.get(pod_path("first", "copy")).require()["spec"]
    assert [set(variables(each)) for each in spec["containers"]] == [
        {"NVIDIA_DRIVER_CAPABILITIES", "OWN", "ALSO"}, {VISIBLE}, {VISIBLE}]
    assert spec["serviceAccountName"] == "default" and "IPC_LOCK" not in json.dumps(spec)


@pytest.mark.parametrize("how", [["apply"], ["apply", "--server-side", "--force-conflicts"]],
                         ids=["client", "server"])
def test_applying_again_under_another_policy_keeps_the_pod_and_its_record(cluster, gate, how):
    manifest = named(f"applied-{len(how)}")
    manifest["spec"] = {**manifest["spec"], "tolerations": [{"key": "own", "operator": "Exists"}]}

    def apply():
        cluster.kubectl(*how, "-n", "first", "-f", "-", user="tenant", input=manifest)
        stored = cluster.tenant.get(pod_path("first", manifest["metadata"]["name"])).require()
        stored["spec"]["tolerations"].sort(key=lambda each: each["key"])
        return stored["spec"], stored["metadata"]["annotations"][ADDED]

    gate.use("default", POLICY)
    first = apply()
    manifest["metadata"]["labels"] = {"edited": "yes"}
    assert apply() == first
    gate.use("default")
    manifest["metadata"]["labels"] = {"edited": "again"}
    assert apply() == first
