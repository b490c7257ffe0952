"""`/validate-others`, which passes over the pods that another webhook is sure to judge."""

import pytest

from blackbox.webhook import Webhook
from support.pods import (FORGED, GPU, MARKED, container, host_path_pod, pod, privileged, review,
                          with_spec)


@pytest.fixture
def server(gpugate, folder):
    with Webhook(gpugate, folder, ["default", {"hideUnrequestedGPUs": False}]) as started:
        yield started


def others(server, manifest):
    return server.review("/validate-others", review(manifest, "team"))


def requesting(requests, limits):
    return pod(container(resources={"requests": requests, "limits": limits}), hostPID=True)


def test_a_marked_pod_is_neither_judged_nor_counted(server):
    for manifest in MARKED:
        assert others(server, manifest).keys() == {"uid", "allowed"}
    assert server.validations_counted() == 0
    assert not any(server.validate(manifest).allowed for manifest in MARKED)


@pytest.mark.parametrize("manifest", [
    host_path_pod("/"), host_path_pod("/", annotations={"gpugate.io/profiles": ""}),
    host_path_pod("/", annotations=FORGED), with_spec(host_path_pod("/"), resourceClaims=[]),
    requesting({GPU: "0"}, {}), requesting({GPU: "1"}, {GPU: "0"}), requesting({}, {GPU: "1"}),
    requesting({"nvidia.com/gpumem": "1"}, {}),
    pod(container(securityContext={"privileged": False}), hostPID=True),
    pod(container(securityContext={"privileged": "true"})), pod(privileged(), volumes=1)])
def test_any_other_is_judged_as_by_validate(server, manifest):
    refusal = others(server, manifest)["status"]["message"]
    assert refusal == server.validate(manifest).message
    assert server.validations_counted() == 2


def test_a_pod_with_a_profile_is_judged_and_left_for_the_other_to_count(gpugate, folder):
    tpu = {"google.com/tpu": "1"}
    with Webhook(gpugate, folder, ["gke", "multi-tenant"]) as server:
        outcome = server.admit(requesting(tpu, tpu))
        assert outcome.profiles == ["tpu"] and outcome.refusals == ["hostNamespaces"]
        assert others(server, outcome.pod)["status"]["message"] == outcome.message
        assert server.validations_counted() == 1
