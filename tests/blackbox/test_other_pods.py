"""`/validate-others`, which passes over the pods that another webhook is sure to judge."""

import pytest

from blackbox.webhook import Webhook
from support.pods import MARKED, container, host_path_pod, pod, privileged, review, with_spec


@pytest.fixture
def server(gpugate, folder):
    with Webhook(gpugate, folder, ["default", "multi-tenant"]) as started:
        yield started


def others(server, manifest):
    return server.review("/validate-others", review(manifest, "team"))


def test_a_marked_pod_is_neither_judged_nor_counted(server):
    for manifest in MARKED:
        assert others(server, manifest).keys() == {"uid", "allowed"}
    assert not any(count for name, count in server.metrics().items()
                   if name.startswith("gpugate_reviews_total"))
    assert not any(server.validate(manifest).allowed for manifest in MARKED)


@pytest.mark.parametrize("manifest", [
    host_path_pod("/"), host_path_pod("/", annotations={"gpugate.io/profiles": ""}),
    with_spec(host_path_pod("/"), resourceClaims=[]),
    pod(container(securityContext={"privileged": False}), hostPID=True),
    pod(container(securityContext={"privileged": "true"})), pod(privileged(), volumes=1)])
def test_any_other_is_judged_as_by_validate(server, manifest):
    refusal = others(server, manifest)["status"]["message"]
    assert refusal == server.validate(manifest).message
