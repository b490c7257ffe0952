"""A narrowed grant holds through the changes that a real API server allows to a stored pod."""

import pytest

from cluster.gate import refusals
from cluster.objects import debug
from support.api import JSON_PATCH
from support.pods import PRIVILEGED, container, pod, pod_path

SCOPE = {"namespaces": ["training"], "serviceAccounts": ["trainer"]}
POLICY = {"rules": {"baseline": "enforce"}, "grants": [
    {"name": "data", **SCOPE, "allow": ["hostPath"],
     "hostPaths": [{"path": "/data", "readOnly": True}]},
    {"name": "driver", **SCOPE, "allow": ["privileged"], "images": ["registry.example/driver:*"]},
    {"name": "trial", **SCOPE, "allow": ["hostNamespaces"], "expires": "2020-01-31"}]}


@pytest.fixture
def create(cluster, gate):
    gate.use(POLICY)
    return lambda *containers, **spec: cluster.tenant.create(
        pod(*containers, serviceAccountName="trainer", **spec), "training")


def mounting(name, read_only):
    return container(name, volumeMounts=[{"name": "data", "mountPath": "/data",
                                          "readOnly": read_only}])


def test_a_debug_container_cannot_write_to_a_read_only_path(cluster, create):
    create(mounting("app", True), name="reader",
           volumes=[{"name": "data", "hostPath": {"path": "/data/images"}}]).require()
    [line] = refusals(debug(cluster.tenant, "training", "reader", mounting("sh", False)))
    assert line.endswith('(grant "data" covers this path only with readOnly mounts).')
    debug(cluster.tenant, "training", "reader", mounting("sh", True)).require()


def test_a_granted_pod_cannot_change_to_another_image(cluster, create):
    create(container(image="registry.example/driver:1", securityContext=PRIVILEGED),
           name="driver").require()

    def set_image(image):
        return cluster.tenant.patch(pod_path("training", "driver"), [
            {"op": "replace", "path": "/spec/containers/0/image", "value": image}], JSON_PATCH)

    set_image("registry.example/driver:2").require()
    [line] = refusals(set_image("registry.example/shell:1"))
    assert line.endswith('(grant "driver" does not cover the image "registry.example/shell:1").')


def test_an_expired_grant_is_named(create):
    [line] = refusals(create(hostPID=True))
    assert line.endswith('(grant "trial" expired after 2020-01-31).')
