"""The guides in docs/, run command by command against a real API server."""

import pytest

from cluster.pages import Reader, blocks, sections
from support import ROOT
from support.pods import PRIVILEGED, container, env, pod, workload
from support.process import wait_for

POD_MAKERS = "cronjobs,jobs,daemonsets,deployments,statefulsets,replicasets,pods"
NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "for-daemon-sets"}}
ANY_TAINT = [{"operator": "Exists"}]

# The cluster that the pages describe.
EXISTING = {
    "calico-system": [("DaemonSet", pod(
        container(securityContext=PRIVILEGED), name="calico", hostNetwork=True,
        tolerations=ANY_TAINT))],
    "monitoring": [("DaemonSet", pod(
        container(image="registry.example/node-exporter:1",
                  volumeMounts=[{"name": "sys", "mountPath": "/host/sys", "readOnly": True}]),
        name="node-exporter", serviceAccountName="node-exporter", hostPID=True,
        tolerations=ANY_TAINT, volumes=[{"name": "sys", "hostPath": {"path": "/sys"}}]))],
    "research": [
        (None, pod(container(image="registry.example/jupyter:1",
                             env=env(NVIDIA_VISIBLE_DEVICES="all")), name="notebook")),
        ("Job", pod(container(gpus=4), name="train"))],
    "students-a": [],
}


def empty(cluster):
    wait_for(lambda: " deleted" not in cluster.kubectl(
        "delete", POD_MAKERS, "--all", "--all-namespaces", "--wait=false").stdout, "the pods to go")


@pytest.fixture(scope="module", autouse=True)
def existing(cluster):
    """Exactly the workloads above, with a pod each."""
    empty(cluster)
    cluster.admin.create(NODE).require()
    for namespace, things in EXISTING.items():
        cluster.namespace(namespace, accounts=["node-exporter"])
        for kind, manifest in things:
            cluster.admin.create(workload(kind, manifest) if kind else manifest,
                                 namespace).require()
    wait_for(lambda: len(cluster.admin.get("/api/v1/pods").body["items"]) == 4, "their pods")
    yield
    cluster.admin.delete(f"/api/v1/nodes/{NODE['metadata']['name']}").require()
    empty(cluster)


@pytest.fixture
def reader(cluster, gate, gpugate, tmp_path):
    """A reader whose cluster has no gpugate yet."""
    gate.remove()
    made = Reader(cluster, gate, gpugate, tmp_path)
    yield made
    made.uninstall()


def test_adoption(cluster, reader):
    for heading, text in sections("adoption.md").items():
        assert reader.follow(text) > 0 or not heading

    for namespace, things in EXISTING.items():
        for _, manifest in things:
            replacement = {**manifest, "metadata": {"name": "replacement"}}
            cluster.tenant.create(replacement, namespace, dry_run=True).require()


def test_recipes(reader):
    for heading, text in sections("recipes.md").items():
        assert reader.follow(text) > 0 or not heading


def test_tenants(gate, reader):
    gate.use("default", {"maxGPUsPerPod": 2, "maxGPURuntime": "8h"})
    assert sum(map(reader.follow, sections("tenants.md").values())) > 0


def test_the_readmes_commands(reader, tmp_path):
    """As a new user meets them: in a checkout, with a cluster that has no gpugate yet."""
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    block = dict(blocks(sections("../README.md")["See what it would do"]))["sh"]
    # The first two find a privileged pod, and say so with status 1.
    findings = ["...serviceAccountName: nvidia-deviceplugin...", "...calico-system...", "..."]
    assert reader.follow("```console\n" + "".join(
        f"$ {line}\n{shown}\n" for line, shown in zip(block.splitlines(), findings, strict=True))
        + "```") == 3
    assert "calico-system" in (tmp_path / "grants.yaml").read_text()
