"""DRA on a real API server, claim controller and scheduler.

The Node, DeviceClass and ResourceSlice are written here. No kubelet or driver is behind them.
"""

import json

import pytest

from blackbox.commands import Commands
from cluster.gate import refusals, rules_in
from cluster.installed import installed
from support.cluster import Cluster
from support.kinds import CLAIM_KINDS, CLAIM_VERSIONS, claim, devices
from support.pods import CLAIM, GPU, GPU_TOLERATION, container, pod, pod_path
from support.process import wait_for

POLICY = {"maxGPUsPerPod": 2, "gpuDeviceClasses": ["gpu.example.com"],
          "gpuLimits": {"mig.nvidia.com": 1},
          "tenants": [{"namespaces": ["large"], "maxGPUsPerPod": 32}]}
PRESETS = ["default", "dra", "multi-tenant"]
ALL = devices(allocationMode="All")

# Each claim's requests, and how its refusal begins.
CASES = [
    ([devices()], None),
    ([devices(count=2)], None),
    ([devices(count=3)], "requests 3 GPUs"),
    ([devices(count=2), devices("gpu.example.com")], "requests 3 GPUs"),
    ([ALL], "requests 32 GPUs"),
    ([[devices(count=2), devices()]], None),
    ([[devices(), devices(count=4), devices("nic.example.com", count=9)]], "requests 4 GPUs"),
    ([devices("nic.example.com", allocationMode="All")], None),
    ([devices("mig.nvidia.com", count=2)], "requests 2 of mig.nvidia.com"),
]


@pytest.fixture(scope="module")
def cluster():
    """Its own, as the others serve no beta versions and must have no node."""
    betas = "--runtime-config=resource.k8s.io/v1beta1=true,resource.k8s.io/v1beta2=true"
    with Cluster([betas]) as started:
        started.start("kube-scheduler", f"--kubeconfig={started.kubeconfig}",
                      "--leader-elect=false", "--secure-port=0")
        for name in ("team", "large"):
            started.namespace(name)
        add_gpu_node(started.admin)
        yield started


def add_gpu_node(admin):
    admin.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "gpu-1"}, "status": {
        "allocatable": {"pods": "10"}, "conditions": [{"type": "Ready", "status": "True"}]},
    }).require()
    admin.patch("/api/v1/nodes/gpu-1",
                {"spec": {"taints": [{"key": GPU, "effect": "NoSchedule"}]}}).require()
    for kind, name, spec in (
            ("DeviceClass", "gpu.nvidia.com",
             {"selectors": [{"cel": {"expression": "device.driver == 'gpu.example.com'"}}]}),
            ("ResourceSlice", "gpu-1", {
                "driver": "gpu.example.com", "nodeName": "gpu-1",
                "pool": {"name": "gpu-1", "generation": 1, "resourceSliceCount": 1},
                "devices": [{"name": f"gpu-{number}"} for number in range(4)]})):
        admin.create({"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": name},
                      "spec": spec}).require()


@pytest.fixture
def serving(cluster, gpugate, tmp_path):
    with installed(cluster, gpugate, tmp_path,
                   {"policy": {"presets": PRESETS, "custom": json.dumps(POLICY)}}):
        yield


def claiming(**fields):
    return pod(container(resources={"claims": [{"name": "gpu"}]}), resourceClaims=[CLAIM], **fields)


def test_claims_are_counted_alike_in_the_cluster_and_offline(cluster, serving, gpugate, tmp_path):
    manifests, problems = zip(*(
        (claim(*requests, version=version, kind=kind), problem)
        for version in CLAIM_VERSIONS for kind in CLAIM_KINDS for requests, problem in CASES))
    cli = Commands(gpugate, tmp_path)
    results = cli.results("-n", "team", cli.write("claims.yaml", *manifests),
                          policies=[*PRESETS, POLICY], status=1)
    for manifest, result, problem in zip(manifests, results, problems, strict=True):
        lines = refusals(cluster.tenant.create(manifest, "team", dry_run=True))
        assert [line.startswith(f"gpuLimit: the claim {problem}") for line in lines] == (
            [True] if problem else []), (manifest, lines)
        assert lines == [f"gpuLimit: {each['message']}" for each in result["violations"]]


def test_a_tenant_has_its_own_limit(cluster, serving):
    cluster.tenant.create(claim(ALL), "large", dry_run=True).require()


def test_a_pod_with_a_claim_is_scheduled_on_the_tainted_node(cluster, serving):
    cluster.tenant.create(claim(devices(count=2), kind="ResourceClaimTemplate", name="one-gpu"),
                          "team").require()
    for name, annotations in (("declines", {"gpugate.io/skip-profiles": "dra"}), ("runs", None)):
        answer = cluster.tenant.create(claiming(name=name, annotations=annotations), "team")
        assert (answer.ok, answer.warnings) == (True, [])

    def stored(name):
        return cluster.tenant.get(pod_path("team", name)).require()

    assert wait_for(lambda: stored("runs")["spec"].get("nodeName"), "the scheduler") == "gpu-1"
    [status] = stored("runs")["status"]["resourceClaimStatuses"]
    made = cluster.tenant.get("/apis/resource.k8s.io/v1/namespaces/team/resourceclaims/"
                              + status["resourceClaimName"]).require()
    assert len(made["status"]["allocation"]["devices"]["results"]) == 2
    wait_for(lambda: "untolerated taint" in json.dumps(stored("declines")["status"]), "its verdict")


def test_a_pods_own_toleration_is_no_violation(cluster, serving):
    answer = cluster.tenant.create(claiming(tolerations=[GPU_TOLERATION]), "team", dry_run=True)
    assert (answer.ok, answer.warnings) == (True, [])
    answer = cluster.tenant.create(pod(tolerations=[GPU_TOLERATION]), "team", dry_run=True)
    assert rules_in(answer.warnings) == {"gpuToleration"}


def test_an_outage_stops_claims_as_it_stops_pods(cluster, gpugate, tmp_path):
    with installed(cluster, gpugate, tmp_path, {}) as serving:
        serving.close()
        for manifest in (pod(), claiming(), claim(devices()),
                         claim(devices(), kind="ResourceClaimTemplate")):
            answer = cluster.tenant.create(manifest, "team", dry_run=True)
            assert "failed calling webhook" in answer.message
