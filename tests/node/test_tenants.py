"""Pools, run time and Restricted, with the real scheduler and kubelet. gpugate runs on loopback.

The real node is labelled as a T4. The H100 is only a Node object: pods are bound to it, and wait.
"""

import re

import pytest

from cluster.gate import Gate
from cluster.objects import pods_of
from support import pods
from support.chart_pods import SLEEP, container, path_of, pod
from support.node import NAME, NodeCluster
from support.pods import GPU, PRODUCT, pinned_to
from support.policies import grant, profile
from support.process import eventually, wait_for

ANY_TAINT = [{"operator": "Exists"}]
SLEEPING = container(gpus=1, command=SLEEP)
POLICY = {"tenants": [{"namespaces": ["students"], "gpuPool": {PRODUCT: ["Tesla-T4"]}},
                      {"namespaces": ["research"], "gpuPool": {PRODUCT: ["H100"]}},
                      {"namespaces": ["notebooks"], "gpuPool": {PRODUCT: ["Tesla-T4"]},
                       "maxGPURuntime": "5s"},
                      # So that a GPU pod may name its node, and the kubelet is what stops it.
                      *({"namespaces": [name], "rules": {"gpuBypass": "ignore"}}
                        for name in ("students", "research")),
                      {"namespaces": ["confined"], "rules": {"restricted": "enforce"}}],
          "profiles": [profile("defaults", {"namespaces": ["confined"], "containers": "all"},
                               restrictedDefaults=True)],
          "grants": [grant("rdma", "capabilities", "runAsNonRoot", namespace="confined",
                           account="default", containers=["rdma-*"], capabilities=["IPC_LOCK"])]}


@pytest.fixture(scope="module")
def cluster(gpugate, tmp_path_factory):
    with NodeCluster() as started:
        started.kubectl("label", "node", NAME, f"{PRODUCT}=Tesla-T4")
        room = {GPU: "64", "pods": "100", "cpu": "64", "memory": "1Ti"}
        started.admin.create({"apiVersion": "v1", "kind": "Node",
                              "metadata": {"name": "h100", "labels": {PRODUCT: "H100"}},
                              "status": {"capacity": room, "allocatable": room}}).require()
        for tenant in POLICY["tenants"]:
            started.namespace(*tenant["namespaces"])
        gate = Gate(started, gpugate, tmp_path_factory.mktemp("gate"))
        gate.use("default", POLICY)
        yield started
        gate.remove()


def create(cluster, namespace, main=container(gpus=1), **spec):
    return path_of(cluster.tenant.create(
        pod(main, tolerations=ANY_TAINT, terminationGracePeriodSeconds=0, **spec),
        namespace).require())


def fate(stored):
    """The node that a pod is bound to, or why the scheduler found none."""
    return stored["spec"].get("nodeName") or next(
        (each.get("reason") for each in stored["status"].get("conditions", [])), None)


def end_of(cluster, path):
    status = cluster.admin.get(path).require()["status"]
    return status["phase"], status.get("reason")


def test_the_same_pod_lands_in_each_tenants_pool(cluster):
    paths = [create(cluster, namespace) for namespace in ("students", "research")]
    eventually(lambda: [fate(cluster.admin.get(path).body) for path in paths], [NAME, "h100"])
    eventually(lambda: end_of(cluster, paths[0]), ("Succeeded", None))


def test_match_fields_does_not_lead_outside(cluster):
    path = create(cluster, "students", affinity=pinned_to("h100"))
    eventually(lambda: fate(cluster.admin.get(path).body), "Unschedulable")


def test_the_kubelet_does_not_run_a_pod_that_is_bound_outside_its_pool(cluster):
    inside, named = (create(cluster, name, nodeName=NAME) for name in ("students", "research"))
    bound = create(cluster, "research", schedulerName="none")
    cluster.admin.post(f"{bound}/binding", {
        "apiVersion": "v1", "kind": "Binding", "metadata": {"name": bound.rpartition("/")[2]},
        "target": {"name": NAME}}).require()
    eventually(lambda: [end_of(cluster, path) for path in (inside, named, bound)],
               [("Succeeded", None), ("Failed", "NodeAffinity"), ("Failed", "NodeAffinity")])


def test_a_daemon_set_gets_only_the_nodes_of_its_pool(cluster):
    cluster.tenant.create(pods.workload("DaemonSet", pods.pod(
        SLEEPING, name="everywhere", tolerations=ANY_TAINT)), "research").require()
    eventually(lambda: {fate(each) for each in pods_of(cluster, "research", "everywhere")},
               {"h100", "Unschedulable"})


def test_a_pod_is_ended_at_its_run_time_and_a_deployment_replaces_it(cluster):
    path = create(cluster, "notebooks", SLEEPING)
    cluster.tenant.create(pods.workload("Deployment", pods.pod(
        SLEEPING, name="notebook", terminationGracePeriodSeconds=0)), "notebooks").require()
    eventually(lambda: end_of(cluster, path), ("Failed", "DeadlineExceeded"))
    wait_for(lambda: {"DeadlineExceeded", None} <= {
        each["status"].get("reason") for each in pods_of(cluster, "notebooks", "notebook")},
        "an ended pod beside its replacement")


def test_a_plain_pod_runs_confined_and_only_root_can_use_a_granted_capability(cluster):
    def reporting(name, **fields):
        return container(name, command=["/bin/busybox", "cat", "/proc/self/status"], **fields)

    locking = {"capabilities": {"add": ["IPC_LOCK"]}}
    logs = cluster.run_pod(pod(
        reporting("plain"), reporting("rdma-user", securityContext=locking),
        reporting("rdma-root", securityContext={**locking, "runAsUser": 0}),
        nodeSelector={PRODUCT: "Tesla-T4"}), "confined")
    seen = {name: [int(re.search(rf"^{key}:\s+(\w+)", log, re.MULTILINE)[1], base)
                   for key, base in (("Uid", 10), ("NoNewPrivs", 10), ("Seccomp", 10),
                                     ("CapBnd", 16), ("CapEff", 16))]
            for name, log in logs.items()}
    ipc_lock = 1 << 14
    assert seen == {"plain": [1000, 1, 2, 0, 0], "rdma-user": [1000, 1, 2, ipc_lock, 0],
                    "rdma-root": [0, 1, 2, ipc_lock, ipc_lock]}
