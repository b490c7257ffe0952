import pytest

from support import helm
from support.cluster import MUTATING_POLICY_FLAGS, Cluster

OLDER_CLAIMS = "--runtime-config=resource.k8s.io/v1beta1=true,resource.k8s.io/v1beta2=true"


@pytest.fixture(params=helm.VERSIONS)
def version(request):
    """Runs a test with each major version of Helm."""
    return request.param


@pytest.fixture(scope="session")
def cluster():
    with Cluster([*MUTATING_POLICY_FLAGS, OLDER_CLAIMS]) as started:
        # No kubelet is behind it. Pods that are bound to an absent node would be deleted.
        started.admin.create({"apiVersion": "v1", "kind": "Node",
                              "metadata": {"name": "any"}}).require()
        yield started
