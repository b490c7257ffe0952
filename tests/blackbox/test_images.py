"""An added variable replaces the image's own: the two ways to keep it. And MPS's /dev/shm."""

import pytest

from support.pods import (ARM64, DRIVER_CAPABILITIES, GPU_TOLERATION, VISIBLE, container, env,
                          gpu_pod, host_mounts, pod, variables)
from support.policies import TEGRA_MOUNTS, profile

KEEP = "gpugate.io/keep-image-env"
CAPABILITIES = "NVIDIA_DRIVER_CAPABILITIES"
NVCR = "nvcr.io/nvidia/deepstream:7"


@pytest.mark.parametrize("kept, added", [
    (CAPABILITIES, ["LD_LIBRARY_PATH"]), ("LD_LIBRARY_PATH", [CAPABILITIES]),
    (f"LD_LIBRARY_PATH, {CAPABILITIES}", []), ("LD_LIBRARY", [CAPABILITIES, "LD_LIBRARY_PATH"]),
    ("", [CAPABILITIES, "LD_LIBRARY_PATH"])])
def test_a_pod_keeps_the_variables_that_it_names_and_gets_the_rest(webhook, kept, added):
    outcome = webhook("default").admit(gpu_pod(nodeSelector=ARM64, annotations={KEEP: kept}),
                                       "nvidia")
    assert list(variables(outcome.first)) == added
    assert outcome.spec["tolerations"] == [GPU_TOLERATION]
    assert host_mounts(outcome.spec) == TEGRA_MOUNTS


@pytest.mark.parametrize("kept", [VISIBLE, "*"])
def test_keeping_has_no_effect_on_hiding(webhook, kept):
    outcome = webhook("default", "multi-tenant").admit(pod(annotations={KEEP: kept}))
    assert outcome.allowed and variables(outcome.first) == {VISIBLE: "void"}


def test_a_profile_is_for_the_containers_whose_image_matches(webhook):
    video = profile("video", {"images": ["nvcr.io/nvidia/deepstream:*"]},
                    env=env(**{CAPABILITIES: "all"}), runtimeClassName="video")
    server = webhook({"profiles": [video]}, "default")
    outcome = server.admit(pod(container("a", 1, image=NVCR), container("b", 1),
                               container("c", image=NVCR)))
    assert [variables(each).get(CAPABILITIES) for each in outcome.spec["containers"]] == [
        "all", DRIVER_CAPABILITIES, None]
    assert outcome.spec["runtimeClassName"] == "video"
    for other in (pod(container("a", 1), container("c", image=NVCR)),
                  pod(container(gpus=1, image=f"registry.example/{NVCR}"))):
        assert server.admit(other).profiles == ["gpu"]


def test_with_containers_all_an_image_must_still_match(webhook):
    server = webhook({"profiles": [profile("p", {"images": ["nvcr.io/*"], "containers": "all"},
                                           env=env(A="1"), runtimeClassName="nvidia")]})
    outcome = server.admit(pod(container("a"), initContainers=[container("b", image=NVCR)]))
    assert (variables(outcome.first), variables(outcome.spec["initContainers"][0])) == (
        {}, {"A": "1"})
    assert not server.admit(pod()).changed


@pytest.mark.parametrize("fields, shown", [
    ({"nodeSelector": {"nvidia.com/gpu.sharing-strategy": "mps"}}, True),
    ({"nodeSelector": {"cloud.google.com/gke-gpu-sharing-strategy": "mps"}}, True),
    ({"nodeSelector": {"nvidia.com/mps.capable": "true"}}, True),
    ({"nodeSelector": {"nvidia.com/gpu.sharing-strategy": "time-slicing"}}, False),
    ({}, False)], ids=str)
def test_shared_memory_does_not_hide_that_of_mps(webhook, fields, shown):
    server = webhook({"profiles": [profile("shm", sharedMemory="1Gi", env=env(A="1"))]})
    outcome = server.admit(gpu_pod(**fields))
    assert variables(outcome.first) == {"A": "1"}
    assert ("volumeMounts" in outcome.first) != shown


def test_a_container_that_names_the_pipes_of_mps_gets_no_shared_memory(webhook):
    outcome = webhook({"profiles": [profile("shm", sharedMemory="1Gi")]}).admit(pod(
        container("mps", 1, env=env(CUDA_MPS_PIPE_DIRECTORY="/mps")), container("plain", 1)))
    assert ["volumeMounts" in each for each in outcome.spec["containers"]] == [False, True]
