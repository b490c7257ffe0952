"""Pools, run time and the scheduling additions, where the API server has rules of its own."""

import pytest

from cluster.gate import refusals, rules_in
from support.pods import PRODUCT, affinity, container, gpu_pod, pod, pod_path
from support.policies import grant, profile
from support.process import eventually

GATES = [{"name": "example.com/queue"}]
CLASSES = "/apis/scheduling.k8s.io/v1/priorityclasses"
POLICY = {
    "gpuPool": {PRODUCT: ["Tesla-T4", "NVIDIA-L4"]}, "maxGPURuntime": "8h",
    "profiles": [profile("batch", {"namespaces": ["team"], "labels": {"batch": "yes"}},
                         priorityClassName="gpu-batch", schedulerName="kai-scheduler",
                         labels={"queue": "research"}, annotations={"example.com/a": "b"},
                         capabilities=["IPC_LOCK"])],
    "grants": [grant("rdma", "capabilities", account="default")]}
BATCH = {"batch": "yes"}


@pytest.fixture(scope="module", autouse=True)
def classes(cluster):
    for name, value, policy in ("gpu-batch", 1000, "Never"), ("own", 5, "PreemptLowerPriority"):
        cluster.admin.create({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
                              "metadata": {"name": name}, "value": value,
                              "preemptionPolicy": policy}).require()
    eventually(lambda: cluster.admin.create(pod(priorityClassName="own"), "team", True).ok, True)


def priority_of(cluster, manifest):
    spec = cluster.tenant.create(manifest, "team", dry_run=True).require()["spec"]
    return spec.get("priorityClassName"), spec["priority"], spec["preemptionPolicy"]


def test_the_api_server_gives_the_added_classs_priority(cluster, gate):
    gate.use("default", POLICY)
    assert priority_of(cluster, gpu_pod(labels=BATCH)) == ("gpu-batch", 1000, "Never")
    assert priority_of(cluster, gpu_pod(labels=BATCH, priorityClassName="own")) == (
        "own", 5, "PreemptLowerPriority")
    assert priority_of(cluster, gpu_pod()) == (None, 0, "PreemptLowerPriority")


def test_it_replaces_the_clusters_default_class_unless_the_author_named_that(cluster, gate):
    gate.use("default", POLICY)
    cluster.admin.patch(f"{CLASSES}/own", {"globalDefault": True}).require()
    try:
        eventually(lambda: priority_of(cluster, gpu_pod())[0], "own")
        assert priority_of(cluster, gpu_pod(labels=BATCH)) == ("gpu-batch", 1000, "Never")
        assert priority_of(cluster, gpu_pod(labels=BATCH, priorityClassName="own"))[0] == "own"
    finally:
        cluster.admin.patch(f"{CLASSES}/own", {"globalDefault": False}).require()
        eventually(lambda: priority_of(cluster, gpu_pod())[0], None)


@pytest.mark.parametrize("how", ["client", "server"])
def test_a_pod_with_all_of_it_can_be_applied_again(cluster, gate, how):
    gate.use("default", POLICY)
    name = f"tenant-{how}"
    manifest = pod(container(gpus=1, securityContext={"capabilities": {"add": ["CHOWN"]}}),
                   name=name, labels=BATCH, affinity=affinity([("zone", "In", ["a"])]))

    def apply():
        cluster.kubectl("apply", "-n", "team", f"--server-side={how == 'server'}", "-f", "-",
                        *["--force-conflicts"] * (how == "server"), user="tenant", input=manifest)
        return cluster.tenant.get(pod_path("team", name)).require()

    first = apply()
    assert (first["spec"]["schedulerName"], first["spec"]["activeDeadlineSeconds"]) == (
        "kai-scheduler", 8 * 3600)
    second = apply()
    assert (second["spec"], second["metadata"]["labels"]) == (
        first["spec"], {**BATCH, "queue": "research"})


def test_a_deadline_can_be_neither_raised_nor_removed(cluster, gate):
    gate.use("default", POLICY)
    cluster.tenant.create(gpu_pod(name="timed"), "team").require()
    path = pod_path("team", "timed")
    for seconds in 9 * 3600, None:
        cluster.tenant.patch(path, {"spec": {"activeDeadlineSeconds": seconds}})
        assert cluster.tenant.get(path).require()["spec"]["activeDeadlineSeconds"] == 8 * 3600
    cluster.tenant.patch(path, {"spec": {"activeDeadlineSeconds": 60}}).require()


@pytest.mark.parametrize("name, policies", [("gated", [POLICY]), ("gated-earlier", [])])
def test_a_gated_pod_can_be_steered_only_within_its_pool(cluster, gate, name, policies):
    gate.use("default", *policies)
    cluster.tenant.create(gpu_pod(name=name, schedulingGates=GATES), "team").require()
    gate.use("default", POLICY)

    def steer(product):
        return cluster.tenant.patch(pod_path("team", name), {"spec": {
            "nodeSelector": {PRODUCT: product}, "schedulingGates": None}})

    assert rules_in(refusals(steer("H100"))) == {"gpuPool"}
    steer("NVIDIA-L4").require()
