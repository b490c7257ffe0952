import pytest

from support import image, tools
from support.helm import VERSIONS, Release
from support.node import NodeCluster


@pytest.fixture(scope="module")
def cluster():
    """A node that holds the image. Not for the session: other suites need the real network."""
    for program in VERSIONS.values():
        tools.require(program)
    with NodeCluster([image.build()]) as started:
        started.namespace("team")
        yield started


@pytest.fixture(scope="module")
def release(cluster):
    """Each test applies the values that it needs. The release ends with the cluster."""
    cluster.namespace("gpugate", {"pod-security.kubernetes.io/enforce": "restricted"})
    return Release(cluster, image.build(), hooks=False)
