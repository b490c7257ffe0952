import pytest

from support import helm
from support.cluster import MUTATING_POLICY_FLAGS, Cluster


@pytest.fixture(params=helm.VERSIONS)
def version(request):
    """Runs a test with each major version of Helm."""
    return request.param


@pytest.fixture(scope="module")
def cluster():
    with Cluster(MUTATING_POLICY_FLAGS) as started:
        yield started
