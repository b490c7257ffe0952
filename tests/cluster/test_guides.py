"""The guides in docs/, run command by command against a real API server."""

import pytest

from cluster.pages import Reader, blocks, sections
from support import ROOT
from support.pods import PRIVILEGED, container, pod
from support.process import wait_for

POD_MAKERS = "cronjobs,jobs,deployments,replicasets,pods"

# The cluster that the pages describe.
EXISTING = {
    "calico-system": [pod(container(securityContext=PRIVILEGED), name="calico", hostNetwork=True)],
    "monitoring": [pod(
        container(image="registry.example/node-exporter:1",
                  volumeMounts=[{"name": "sys", "mountPath": "/host/sys", "readOnly": True}]),
        name="node-exporter", serviceAccountName="node-exporter", hostPID=True,
        volumes=[{"name": "sys", "hostPath": {"path": "/sys"}}])],
    "research": [
        pod(container(image="registry.example/jupyter:1",
                      env=[{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]), name="notebook"),
        pod(container(gpus=1), name="train")],
    "students-a": [],
}


@pytest.fixture
def reader(cluster, gate, gpugate, tmp_path):
    """A reader whose cluster has no gpugate, and exactly the pods above."""
    gate.remove()
    wait_for(lambda: " deleted" not in cluster.kubectl(
        "delete", POD_MAKERS, "--all", "--all-namespaces", "--wait=false").stdout,
        "other tests' pods to go")
    for namespace, pods in EXISTING.items():
        cluster.namespace(namespace, accounts=["node-exporter"])
        for manifest in pods:
            cluster.admin.create(manifest, namespace).require()
    return Reader(cluster, gate, gpugate, tmp_path)


def test_adoption(cluster, reader):
    for heading, text in sections("adoption.md").items():
        assert reader.follow(text) > 0 or not heading

    for namespace, pods in EXISTING.items():
        for manifest in pods:
            replacement = {**manifest, "metadata": {"name": "replacement"}}
            cluster.tenant.create(replacement, namespace, dry_run=True).require()


def test_recipes(reader):
    for heading, text in sections("recipes.md").items():
        assert reader.follow(text) > 0 or not heading


def test_tenants(gate, reader):
    gate.use("default", "multi-tenant")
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
