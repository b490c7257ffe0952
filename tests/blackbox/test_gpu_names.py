"""What counts as a GPU toward a limit, and which of those open NVIDIA's GPUs to a container."""

import pytest

from support.kinds import CLAIM_VERSIONS, claim, devices
from support.pods import GPU, GPU_TOLERATION, VISIBLE, VOID, container, limited, pod, variables

CLASS = "deviceclass.resource.kubernetes.io/"
PASSTHROUGH, NETWORK_CARD = "nvidia.com/GA102GL_A10", "nvidia.com/hostdev"
OTHER_MAKERS = ["gpu.intel.com/i915", "amd.com/gpu", "habana.ai/gaudi", "google.com/tpu",
                f"{CLASS}gpu.amd.com", "chips.example/npu"]
POLICY = {"maxGPUsPerPod": 2, "gpuMakers": ["chips.example"], "gpuDeviceClasses": ["gpu.amd.com"],
          "gpuResources": [*OTHER_MAKERS[:4], "chips.example/npu", "site.example/gpu"],
          "tenants": [{"namespaces": ["models"], "gpuLimits": {"nvidia.com/GA1*": 1}},
                      {"namespaces": ["timed"], "maxGPURuntime": "1h"}]}
KAI = {"schedulerName": "kai-scheduler"}


@pytest.fixture
def server(webhook):
    return webhook("default", "kai", POLICY)


def asking(name, count=1):
    return pod(limited("app", {name: str(count)}))


@pytest.mark.parametrize("name", [
    "nvidia.com/pgpu", "volcano.sh/gpu-number", f"{CLASS}vfio.gpu.nvidia.com", "site.example/gpu",
    *OTHER_MAKERS])
def test_it_counts_alone_and_with_others(server, name):
    assert server.admit(asking(name, 2)).allowed
    assert server.admit(asking(name, 3)).refusals == ["gpuLimit"]
    assert server.admit(pod(limited("a", {name: "2"}), container("b", 1))).refusals == ["gpuLimit"]
    assert server.admit(asking(name), "timed").spec["activeDeadlineSeconds"] == 3600


@pytest.mark.parametrize("version", CLAIM_VERSIONS)
def test_a_claim_for_passthrough_gpus_counts(server, version):
    assert [server.validate(claim(devices("vfio.gpu.nvidia.com", count=count),
                                  version=version)).refusals for count in (2, 3)] == [
        [], ["gpuLimit"]]


def test_a_pattern_counts_all_that_it_matches(server):
    assert server.admit(asking(PASSTHROUGH), "models").allowed
    for manifest in (asking(PASSTHROUGH, 2),
                     pod(limited("app", {PASSTHROUGH: "1", "nvidia.com/GA100_A100": "1"}))):
        assert server.admit(manifest, "models").refusals == ["gpuLimit"]
    assert server.admit(asking(NETWORK_CARD, 8), "models").allowed


@pytest.mark.parametrize("name", [PASSTHROUGH, NETWORK_CARD])
def test_an_unknown_name_of_nvidias_is_hidden_with_a_warning(server, name):
    outcome = server.admit(asking(name))
    [warning] = outcome.warnings
    assert outcome.first["env"] == [VOID] and name in warning and "gpuResources" in warning
    assert server.admit(pod(limited("app", {name: "1", GPU: "1"}))).warnings == []
    assert server.admit(asking(name, 0)).warnings == []


@pytest.mark.parametrize("name", OTHER_MAKERS)
def test_another_makers_device_does_not_show_nvidias(server, name):
    outcome = server.admit(asking(name))
    assert outcome.first["env"] == [VOID] and "tolerations" not in outcome.spec
    assert outcome.allowed and not outcome.warnings
    assert server.validate(asking(name)).refusals == ["gpuBypass"]
    both = server.admit(pod(limited("app", {name: "1", GPU: "1"})))
    assert VISIBLE not in variables(both.first) and both.spec["tolerations"] == [GPU_TOLERATION]


def test_a_sites_own_name_for_nvidias_gpus_is_one_once_listed(server):
    """As is a DeviceClass's extendedResourceName, for which the scheduler writes the claim."""
    assert server.admit(asking("site.example/gpu")).profiles == ["gpu"]
    assert server.admit(asking("unlisted.example/gpu")).first["env"] == [VOID]


@pytest.mark.parametrize("bound", ["request", "limit"])
@pytest.mark.parametrize("name", ["app", "second", "init"])
def test_a_containers_share_under_kai_is_a_gpu_of_that_container(server, bound, name):
    def sharing(count, **spec):
        return pod(container(), container("second"), initContainers=[container("init")], **spec,
                   annotations={f"nvidia.com/container.{name}.gpu-memory.{bound}": "4Gi",
                                "gpu-fraction-num-devices": str(count)})

    outcome = server.admit(sharing(2, **KAI), "timed")
    assert outcome.allowed and outcome.spec["activeDeadlineSeconds"] == 3600
    assert [each["name"] for each in outcome.spec["containers"] + outcome.spec["initContainers"]
            if "NVIDIA_DRIVER_CAPABILITIES" in variables(each)] == [name]
    assert server.admit(sharing(3, **KAI)).refusals == ["gpuLimit"]
    assert server.admit(sharing(1)).profiles == []


def test_the_shares_of_several_containers_add_up(server):
    annotations = {f"nvidia.com/container.{name}.gpu-memory.request": "1Gi" for name in "abc"}
    assert server.admit(pod(*map(container, "abc"), annotations=annotations, **KAI)).refusals == [
        "gpuLimit"]


def test_a_share_beside_thousands_of_other_names_is_within_the_memory_limit(webhook):
    names = {f"nvidia.com/card{number}": "1" for number in range(4000)}
    server = webhook("default", "hami")
    assert server.admit(pod(limited("app", {**names, "nvidia.com/gpumem": "1"}))).allowed
