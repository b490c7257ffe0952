"""One control plane for all of these tests. It has no node, so pods are stored and never run."""

import pytest

from cluster.gate import Gate
from support.cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    with Cluster(audit=True) as started:
        started.admin.create({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass",
                              "metadata": {"name": "nvidia"}, "handler": "nvidia"}).require()
        # What the presets and the samples name.
        started.namespace("team")
        started.namespace("nvidia", accounts=["nvidia-deviceplugin"])
        started.namespace("training", accounts=["trainer"])
        started.namespace("kubeflow", accounts=["pipeline-runner"])
        yield started


@pytest.fixture(scope="module")
def gate(cluster, gpugate, tmp_path_factory):
    """Each test calls gate.use() with the policy that it needs."""
    made = Gate(cluster, gpugate, tmp_path_factory.mktemp("gate"))
    yield made
    made.remove()
