"""With every replica gone, what a real node still starts. tests/chart has the finer cases."""

import pytest

from support.chart_pods import HOST_PATH, attempt, container, deployment, path_of, pod
from support.pods import PRIVILEGED
from support.process import eventually

ROOT_POD = pod(container(securityContext=PRIVILEGED))


@pytest.mark.parametrize("policy, ordinary", [
    ({"presets": ["openshift"]}, "admitted"),
    ({"presets": ["openshift", "multi-tenant"]}, "unreachable"),
    ({"presets": ["openshift"], "custom": {"rules": {"hostPath": "enforce"}}}, "unreachable"),
], ids=["preset", "multi-tenant", "custom"])
def test_an_outage_is_small_and_ends_by_itself(cluster, release, policy, ordinary):
    values = {"policy": policy, "server": {"shutdownDelaySeconds": 1}}
    release.apply(values)
    eventually(lambda: attempt(cluster, ROOT_POD, "team"), "refused")
    held = path_of(cluster.tenant.create(
        pod(container(gpus=1), metadata={"finalizers": ["example.com/hold"]}), "team").require())

    release.apply({**values, "replicaCount": 0})
    eventually(release.replicas, [])
    assert attempt(cluster, ROOT_POD, "team") == "unreachable"
    assert attempt(cluster, pod(container(gpus=1)), "team") == "unreachable"
    assert attempt(cluster, pod(volumes=HOST_PATH), "team") == ordinary
    assert attempt(cluster, pod(), "team") == ordinary
    if ordinary == "admitted":
        assert "HOSTNAME=" in cluster.run_pod(pod(), "team")["main"]
    assert attempt(cluster, deployment(container(securityContext=PRIVILEGED)), "team") == "admitted"
    for namespace in "kube-system", "openshift-dns":
        cluster.namespace(namespace)
        assert attempt(cluster, ROOT_POD, namespace) == "admitted"
        assert "HOSTNAME=" in cluster.run_pod(pod(container(gpus=1)), namespace)["main"]

    cluster.tenant.delete(held).require()
    cluster.tenant.patch(held, {"metadata": {"finalizers": None}}).require()
    eventually(lambda: cluster.tenant.get(held).status, 404)

    release.apply(values)
    eventually(lambda: attempt(cluster, ROOT_POD, "team"), "refused")
    assert attempt(cluster, pod(container(gpus=1)), "team") == "admitted"
